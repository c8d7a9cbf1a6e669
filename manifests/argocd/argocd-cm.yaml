# Health checks for Argo CD. This is a patch, so do not apply it. List it under `patches` in Argo CD's kustomization, or run:
#   kubectl -n argocd patch configmap argocd-cm --patch-file manifests/argocd/argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.templates.v2.stakater.com_Template: |
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for templet to see this generation"}
    end
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Stalled" and (condition.reason == "Paused" or condition.reason == "RollingBack" or condition.reason == "RolledBack") then
        return {status = "Degraded", message = condition.message}
      elseif condition.type == "Reconciling" and condition.reason == "AwaitingApproval" then
        return {status = "Suspended", message = condition.message}
      elseif condition.type == "Reconciling" then
        return {status = "Progressing", message = condition.message}
      end
    end
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Ready" and condition.status == "True" then
        return {status = "Healthy", message = condition.message}
      elseif condition.type == "Ready" and condition.status == "False" then
        return {status = "Degraded", message = condition.message}
      end
    end
    return {status = "Progressing", message = "waiting for templet to validate the Template"}
  resource.customizations.health.templates.v2.stakater.com_TemplateInstance: |
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for templet to see this generation"}
    end
    local conditions = {}
    for _, condition in ipairs(obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end
    -- Unless something waits for health, Ready shows a failed object but not a missing or slow one, so both are read.
    local ready = conditions.Ready or {message = "waiting for templet to apply the objects"}
    local healthy = conditions.Healthy or {message = "waiting for templet to check the objects"}
    if ready.status == "False" then
      return {status = "Degraded", message = ready.message}
    elseif healthy.status == "False" then
      return {status = "Degraded", message = healthy.message}
    elseif obj.spec.suspend then
      return {status = "Suspended", message = "spec.suspend is set"}
    elseif ready.status ~= "True" then
      return {status = "Progressing", message = ready.message}
    elseif healthy.status ~= "True" then
      return {status = "Progressing", message = healthy.message}
    end
    return {status = "Healthy", message = healthy.message}
