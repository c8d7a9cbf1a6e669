# -- The zone in which the server shows times.
timezone: UTC
persistence:
  # -- The size of its disk.
  size: 10Gi
