# What an offering adds to the spec of app.yaml. An immutable parameter and a source each put a rule into the kind's CRD.
description: An application with a widget and its settings.
parameters:
  - {name: size, type: string, value: small, enum: [small, medium, large], description: How much room it has.}
  - {name: replicas, type: integer, value: 1, minimum: 1, maximum: 5, description: How many copies run.}
  - {name: zone, type: string, value: north, immutable: true, pattern: "[a-z]+", description: Where it runs.}
  - {name: team, type: string, value: nobody, reference: Optional, description: Who looks after it.}
  - name: storage
    type: object
    description: Its disk.
    schema:
      properties:
        class: {type: string, default: standard}
        gigabytes: {type: integer, minimum: 1}
