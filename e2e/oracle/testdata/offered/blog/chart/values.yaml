# The site's name. It is required
site:
replicas: 1
image:
  tag: "1.10"
admin:
  user: admin
  password: ""
podAnnotations: {}
