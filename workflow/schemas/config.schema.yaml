$schema: https://json-schema.org/draft/2020-12/schema
description: The configuration of a study. config/README.md explains each key.
type: object
additionalProperties: false
required: [experiments]
properties:
  seed: {type: integer}
  offline: {type: boolean}
  run: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  study_report: {type: boolean, default: true}
  downloads:
    type: object
    additionalProperties: false
    properties:
      rnaseq:
        type: object
        additionalProperties: false
        properties:
          urls: {$ref: "#/$defs/urls"}
          timeout: &timeout {type: number, exclusiveMinimum: 0, default: 20}
          sha256:
            type: object
            additionalProperties: false
            properties:
              data.csv: {$ref: "#/$defs/sha256"}
              labels.csv: {$ref: "#/$defs/sha256"}
      breast_cancer:
        type: object
        additionalProperties: false
        properties:
          urls: {$ref: "#/$defs/urls"}
          timeout: *timeout
          sha256:
            type: object
            additionalProperties: false
            properties:
              wdbc.data: {$ref: "#/$defs/sha256"}
  experiments:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        # Simulations
        simulation:
          enum:
            [gaussian, many_features, outliers, spheres, marron_outliers, marron_wobble, marron_spheres]
        dimensions:
          type: array
          items: {type: integer, minimum: 2}
          minItems: 1
          uniqueItems: true
          default: [10, 40, 100, 400, 1600]
        replicates: {type: integer, minimum: 1, default: 100}
        train_per_class: {type: integer, minimum: 2, default: 25}
        test_per_class: {type: integer, minimum: 1, default: 100}
        # Real data
        data:
          type: [string, object]
          additionalProperties: false
          if: {not: {required: [assays]}}
          then: {required: [matrix]}
          properties:
            assays: {type: object, additionalProperties: {type: string}}
            matrix: {$ref: "#/$defs/files"}
            samples: {$ref: "#/$defs/files"}
            annotation: {$ref: "#/$defs/files"}
            cohort: {type: string}
            label: {type: [string, array], items: {type: string}, minItems: 1, uniqueItems: true}
            response: {type: string}
            time: {type: string}
            event: {type: string}
            group: {type: string}
            batch: {type: string}
            split: {type: string}
            orientation: {enum: [genes-in-rows, samples-in-rows]}
            values: {type: string}
            long: {type: array, items: {type: string}}
            missing: {enum: [impute, zero]}
            keep: {type: array, items: {type: string}}
            na_values: {type: array, items: {type: string}}
            ignore: {type: array, items: {type: string}}
        nested: {type: boolean, default: true}
        # Analyses
        analysis: {type: boolean}
        folder: {type: string}
        # Demos
        demo: {type: string}
        options: {type: object, default: {}}
        # Methods
        steps: {$ref: "#/$defs/steps"}
        jobs: {enum: [per-parameter, per-method, together]}
        methods: &methods
          type: object
          propertyNames: {$ref: "#/$defs/name"}
          additionalProperties:
            type: [object, boolean, "null"]
            additionalProperties: false
            properties:
              method: {type: string}
              classifier: {type: string}
              parameter: {type: string}
              grid:
                type: array
                items: {type: [number, "null"], minimum: 0}
                minItems: 1
                uniqueItems: true
              units: {enum: [absolute, relative, reciprocal]}
              standardize: {type: boolean}
              soft_clip: {type: boolean}
              threads: {type: integer, minimum: 1}
              options: {type: object}
              steps: {$ref: "#/$defs/steps"}
        # Generated from hdlss.analysis.options by `make schema`
        classes: {"type": "array", "items": {"type": "string"}, "uniqueItems": true, "minItems": 2}
        draw: {"type": "object", "additionalProperties": false, "properties": {"samples": {"type": "integer", "minimum": 8}, "genes": {"type": "integer", "minimum": 1}}}
        folds: {"type": "integer", "minimum": 3, "default": 5}
        repeats: {"type": "integer", "minimum": 1}
        permutations: {"type": "integer", "minimum": 19, "default": 199}
        scale: {"enum": ["auto", "counts", "intensities", "log", "ct"], "default": "auto"}
        align: {"enum": ["standardize", "center", "dwd", "none"]}
        panel: {"type": ["integer", "string"], "pattern": "^auto$", "description": "a number of genes from 1 to 1,000, or auto", "minimum": 1, "maximum": 1000}
        genes: {"type": ["string", "array"], "items": {"type": ["string", "integer"]}}
        reference_genes: {"type": ["string", "array"], "items": {"type": ["string", "integer"]}}
        covariates: {"type": "array", "items": {"type": "string"}, "uniqueItems": true, "minItems": 1}
        positive: {"type": "string"}
        sensitivity: {"type": "number", "description": "a share above 0 and below 1, such as 0.9 or 90%", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
        specificity: {"type": "number", "description": "a share above 0 and below 1, such as 0.9 or 90%", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
        prevalence: {"type": "number", "description": "a share above 0 and below 1, such as 0.9 or 90%", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
        learning_curve: {"type": "boolean", "default": false}
        signature: {"type": "array", "items": {"type": "string"}, "uniqueItems": true}
        subgroups: {"type": "array", "items": {"type": "string"}, "uniqueItems": true}
        gene_sets: {"type": "string"}
        report_columns: {"type": "array", "items": {"type": "string"}, "uniqueItems": true}
  benchmark:
    type: object
    additionalProperties: false
    required: [methods]
    properties:
      methods: *methods
      names: {type: object, additionalProperties: {type: string}}
$defs:
  files: {type: [string, array], items: {type: string}, minItems: 1}
  steps:
    type: array
    items:
      type: [string, object]
      minProperties: 1
      maxProperties: 1
      additionalProperties: {type: object}
  name:
    description: a name of letters, digits, _ and -
    pattern: "^[A-Za-z][A-Za-z0-9_-]*$"
  urls:
    type: array
    minItems: 1
    items: {type: string, description: an http or https address, pattern: "^https?://"}
  sha256:
    type: string
    description: a SHA-256 hash, in 64 lower-case hex digits
    pattern: "^[0-9a-f]{64}$"
