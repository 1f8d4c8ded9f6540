from workflows.deploy.workflow import DeployWorkflow

__all__ = ["DeployWorkflow"]
