replicas: 1
greeting: "hello {{ .Release.Name }}"
labels: {tier: web, team: sales}
global: {region: north}
tags: {sessions: false}
cache: {enabled: true}
