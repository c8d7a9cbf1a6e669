apiVersion: v2
name: blog
version: 1.0.0
description: A blog
