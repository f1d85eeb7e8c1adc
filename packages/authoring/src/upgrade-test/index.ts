export { formatJUnit } from './junit.ts';
export { testBundle, type TestCase, type TestOptions, type TestReport } from './test-bundle.ts';
