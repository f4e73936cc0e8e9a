from django.apps import AppConfig


class RuleFilesConfig(AppConfig):
    name = "insights.rulefiles"
    label = "rulefiles"
