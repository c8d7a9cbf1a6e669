# The health check of the kinds that Templates are served as. Put your own API group below, or a pattern such as "*.example.com/*".
# Do not use "*/*": it would take the place of Argo CD's own checks for other kinds.
#
# This is a patch like argocd-cm.yaml. Only the key resource.customizations takes wildcards, so if your
# argocd-cm has that key already, add the entry to it instead.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations: |
    "platform.example.com/*":
      health.lua: |
        if obj.status == nil or obj.status.templet == nil then
          -- Another operator's kind in the same group.
          return nil
        elseif obj.status.observedGeneration ~= obj.metadata.generation then
          return {status = "Progressing", message = "waiting for templet to see this generation"}
        end
        local conditions = {}
        for _, condition in ipairs(obj.status.conditions or {}) do
          conditions[condition.type] = condition
        end
        local ready = conditions.Ready or {message = "waiting for templet to apply the objects"}
        local healthy = conditions.Healthy or {message = "waiting for templet to check the objects"}
        if ready.status == "False" then
          return {status = "Degraded", message = ready.message}
        elseif healthy.status == "False" then
          return {status = "Degraded", message = healthy.message}
        elseif obj.spec.templet and obj.spec.templet.suspend then
          return {status = "Suspended", message = "spec.templet.suspend is set"}
        elseif ready.status ~= "True" then
          return {status = "Progressing", message = ready.message}
        elseif healthy.status ~= "True" then
          return {status = "Progressing", message = healthy.message}
        end
        return {status = "Healthy", message = healthy.message}
