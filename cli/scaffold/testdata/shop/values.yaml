# Default values for shop.
# This is a YAML-formatted file.

global:
  # -- The registry of every image
  registry: ""

# -- How many Pods serve the shop
replicas: 2
image:
  ## @param image.tag The version of the shop
  ## @param image.pullPolicy When to pull the image
  ##
  tag: "16.10"
  pullPolicy: IfNotPresent
country: "no" # Where the shop is
# The largest upload, in bytes.
maxBytes: 10485760
serial: 9007199254740993
ratio: 1.0
# -- (int) How many old versions to keep
history:
# The class of the volume.
storageClass:
tolerations:
  # - key: dedicated
limits: &limits
  # The memory of one Pod.
  memory: 1Gi
  bytes: 2000000
  swap: null
worker:
  <<: *limits
  enabled: false
resources: {}
hosts: [a.example.com, "no"]
greeting: |
  Welcome to {{ .Release.Name }},
  # and enjoy.
auth:
  user: shop
  password: changeme
  existingSecret: ""
shop.ini:
  log-level: info
surge: 25%
routes: []
fast-cache:
  enabled: false
  # -- The size of the fast cache
  size: 64
