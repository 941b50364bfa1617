apiVersion: v2
name: driftd
description: Keeps proving that copies of tables match their source
type: application
version: 0.4.0
appVersion: 0.4.0
