# A manager and its workers. Name your image below. Then, in this folder:
#
#     (umask 077; head -c 24 /dev/urandom | base64 > token)
#     kubectl apply --kustomize .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - manager.yaml
  - worker.yaml
images:
  - name: manyply
    newName: registry.example.com/manyply
    newTag: 0.1.0
# The Secret's name ends in a hash of the token, so a new token restarts every pod.
secretGenerator:
  - name: manyply-token
    files: [token]
