"""The local web app: overview, reading, answering, diagnosis, teams, the audit and the report."""
