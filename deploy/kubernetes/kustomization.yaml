apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - thetahat.yaml
images:
  # Point this at the image that you built and pushed.
  - name: thetahat
    newName: registry.example.com/thetahat
    newTag: 0.1.0
