import type { Copied, MirrorEvent, MirrorPlan } from '@olm-ts/mirror';
import { sizeOf } from '@olm-ts/oci/copy';
import { formatBytes, formatTable } from '../terminal/output.ts';
import type { Progress } from '../terminal/progress.ts';
import { safeLine } from '../terminal/text.ts';

interface Where {
  readonly directory?: string;
  readonly mirror?: string;
  readonly settings?: string;
}

/** Shows a copy's figures a few times a second on a terminal, and every five seconds in a log. */
export function progressOf(report: Progress['report']): (event: MirrorEvent) => void {
  const everyMs = process.stderr.isTTY ? 200 : 5000;
  let shown = 0;
  return (event) => {
    if (event.type !== 'copied') return report(event);
    const { done, total, movedBytes } = event;
    if (performance.now() - shown < everyMs && done < total) return;
    shown = performance.now();
    report({
      type: 'detail',
      message: `${done} of ${total} images, ${formatBytes(movedBytes)} moved`,
    });
  };
}

export function resultOf(
  {
    catalogs,
    images,
    missing,
    movedBytes,
    digest,
  }: MirrorPlan & Partial<Copied & { digest: string }>,
  { directory, mirror, settings }: Where = {},
) {
  return {
    ok: missing.length === 0,
    to: directory ?? mirror,
    digest,
    settings,
    catalogs: catalogs.map(({ name, digest, bundles }) => ({
      name,
      digest,
      bundles: bundles.map((each) => each.name),
    })),
    images: images.map(({ reference, role, tree }) => ({
      image: reference,
      role,
      digest: tree.digest,
      bytes: sizeOf([tree]),
    })),
    bytes: sizeOf(images.map(({ tree }) => tree)),
    movedBytes,
    missing,
  };
}

export function describeMirror(result: ReturnType<typeof resultOf>): string {
  const { to, digest, settings, catalogs, images, bytes, movedBytes = 0, missing } = result;
  const total = `${images.length} images, ${formatBytes(bytes)}`;
  const rows = images.map((each) => [each.image, each.role, formatBytes(each.bytes)]);
  return [
    !to && formatTable(['IMAGE', 'ROLE', 'SIZE'], rows),
    ...catalogs.map(({ name, bundles }) => `Catalog ${name}: ${safeLine(bundles.join(', '))}`),
    to
      ? `${to} has ${total}. ${formatBytes(movedBytes)} had to be moved.`
      : `${total} (${bytes} bytes). Nothing was copied.`,
    digest && `On the far side:\n  olm-run mirror --from ${to} --digest ${digest} --to <registry>`,
    settings &&
      `Point the nodes at the mirror with the files in ${settings}, and then:\n` +
        `  kubectl apply --server-side --field-manager olm-mirror-${catalogs[0]?.name ?? 'images'} -f ${settings}`,
    missing.length > 0 &&
      [
        'These images are missing, so the mirror is not complete, and no cluster settings are written for it:',
        ...missing.map(({ image, reason }) => `  ${safeLine(`${image}: ${reason}`)}`),
        'Run it again once they can be had. --exclude leaves out a related image that is not needed.',
      ].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
