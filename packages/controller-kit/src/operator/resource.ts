import {
  resourceType,
  type Condition,
  type CustomResourceDefinition,
  type KubeObject,
  type Metadata,
  type NamespacedMetadata,
  type ResourceType,
} from '@olm-ts/api';
import { conditionsSchema, crdOf } from '@olm-ts/api/crds';
import * as z from 'zod';

type Scope = 'Namespaced' | 'Cluster';

/** An object of a kind that `defineResource` made. */
export interface CustomObject<Spec, Status, S extends Scope = Scope> extends KubeObject {
  metadata: S extends 'Namespaced' ? NamespacedMetadata : Metadata;
  spec: Spec;
  status?: Partial<Status> & { conditions?: Condition[] };
}

/** The type of a kind's objects: `type Website = ObjectOf<typeof Website>`. */
export type ObjectOf<Type> = Type extends ResourceType<infer T> ? T : never;

/** A version that is still served, though another is stored. */
export interface OtherVersion<Other, Current> {
  readonly spec: z.ZodType<Other>;
  toCurrent(spec: Other): Current;
  fromCurrent(spec: Current): Other;
}

/** What `defineResource` takes. */
export interface ResourceOptions<Spec extends z.ZodType, Status, S extends Scope> {
  readonly group: string;
  readonly kind: string;
  /** The version that is stored, and that your code sees. */
  readonly version: string;
  readonly description?: string;
  /** Default `Namespaced`. */
  readonly scope?: S;
  readonly plural?: string;
  readonly shortNames?: string[];
  readonly spec: Spec;
  /** Each field becomes optional, and `conditions` is added. */
  readonly status?: z.ZodObject & z.ZodType<Status>;
  /** The JSON path of each column that kubectl prints between Ready and Age. */
  readonly columns?: Record<string, string>;
  /** A spec that consoles offer, and that `olm-run test` stores. */
  readonly example?: z.input<Spec>;
}

/** A kind of your own. Use it wherever a `ResourceType` is taken. */
export interface Resource<
  Spec = unknown,
  Status = unknown,
  S extends Scope = Scope,
> extends ResourceType<CustomObject<Spec, Status, S>> {
  readonly crd: CustomResourceDefinition;
  readonly spec: z.ZodType<Spec>;
  readonly example: unknown;
  readonly otherVersions: Readonly<Record<string, OtherVersion<unknown, Spec>>>;
  /** Also serves `version`, through a conversion webhook. */
  withVersion<Other>(
    version: string,
    // Only the schema gives the type, so that the converters may return its literals.
    other: { readonly spec: z.ZodType<Other> } & NoInfer<OtherVersion<Other, Spec>>,
  ): Resource<Spec, Status, S>;
}

/** Describes a kind: its CRD, and the type of its objects, both come from the schemas. */
export function defineResource<
  Spec extends z.ZodType,
  Status = Record<never, never>,
  S extends Scope = 'Namespaced',
>(options: ResourceOptions<Spec, Status, S>): Resource<z.output<Spec>, Status, S> {
  type Defined = Resource<z.output<Spec>, Status, S>;
  const { group, version, kind, scope = 'Namespaced', plural, shortNames, example } = options;
  const type = resourceType<CustomObject<z.output<Spec>, Status, S>>(
    `${group}/${version}`,
    kind,
    scope,
    plural,
  );
  const spec = options.spec as z.ZodType<z.output<Spec>>;
  const status = z.object(options.status?.shape).partial().extend({ conditions: conditionsSchema });
  const schemaWith = (spec: z.ZodType) =>
    z
      .object({ apiVersion: z.string(), kind: z.string(), spec, status: status.optional() })
      .meta({ description: options.description });
  const columns = {
    Ready: '.status.conditions[?(@.type=="Ready")].status',
    ...options.columns,
    Age: '.metadata.creationTimestamp',
  };

  function define(otherVersions: Defined['otherVersions']): Defined {
    const specs = Object.entries({ ...otherVersions, [version]: { spec } });
    const versions = Object.fromEntries(specs.map(([name, each]) => [name, schemaWith(each.spec)]));
    return {
      ...type,
      crd: crdOf({ type, versions, shortNames, columns }),
      spec,
      example,
      otherVersions,
      withVersion(name, other) {
        if (name in versions) throw new Error(`${kind} has ${name} already. Name another version.`);
        return define({ ...otherVersions, [name]: other });
      },
    };
  }
  return define({});
}

export function isResource(type: ResourceType): type is Resource {
  return 'otherVersions' in type;
}

export const needsConverter = ({ otherVersions }: Resource) =>
  Object.keys(otherVersions).length > 0;

/** What the schema has against a spec. The CRD cannot hold all of it, such as a `refine`. */
export function problemIn(error: z.ZodError): string {
  return error.issues
    .map(({ path, message }) => `${z.core.toDotPath(['spec', ...path])}: ${message}`)
    .join('; ');
}
