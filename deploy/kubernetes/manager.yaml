apiVersion: v1
kind: Service
metadata:
  name: manyply-manager
  labels:
    app.kubernetes.io/name: manyply
spec:
  selector:
    app.kubernetes.io/name: manyply
    app.kubernetes.io/component: manager
  ports:
    - name: grpc
      port: 7650
    - name: metrics
      port: 9650
---
# A StatefulSet ends the old manager before it starts a new one, so two never want the journal.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: manyply-manager
  labels:
    app.kubernetes.io/name: manyply
spec:
  serviceName: manyply-manager
  replicas: 1
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: manyply
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: manyply
          args:
            - manager
            - --listen=0.0.0.0:7650
            - --metrics=0.0.0.0:9650
            - --token-file=/etc/manyply/token
            - --journal=/var/lib/manyply/journal
            # The worker that it starts while it has no other.
            - --threads=1
            - --hash=256MiB
          ports:
            - name: grpc
              containerPort: 7650
            - name: metrics
              containerPort: 9650
          # The health service needs no token. Reading a large journal may delay the start.
          startupProbe:
            grpc:
              port: 7650
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc:
              port: 7650
            timeoutSeconds: 5
          livenessProbe:
            grpc:
              port: 7650
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: token
              mountPath: /etc/manyply
              readOnly: true
            - name: journal
              mountPath: /var/lib/manyply
      volumes:
        - name: token
          secret:
            secretName: manyply-token
            defaultMode: 0440
  volumeClaimTemplates:
    - metadata:
        name: journal
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 4Gi
