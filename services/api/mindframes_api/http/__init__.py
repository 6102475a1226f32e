"""Requests and responses: routes, schemas and who may call them."""
