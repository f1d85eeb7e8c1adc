// Cycles between the files of one package. The layers in eslint.config.js rule out the others.
export default {
  forbidden: [{ name: 'no-cycle', severity: 'error', from: {}, to: { circular: true } }],
  options: {
    // Type imports count too.
    tsPreCompilationDeps: true,
    exclude: 'node_modules|/dist/|\\.test\\.ts$',
  },
};
