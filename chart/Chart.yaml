apiVersion: v2
name: mindframes
description: The MindFrames server, on your PostgreSQL and your S3 bucket
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
