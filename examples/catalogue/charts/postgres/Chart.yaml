apiVersion: v2
name: postgres
description: A single PostgreSQL server.
version: 1.0.0
appVersion: "17"
