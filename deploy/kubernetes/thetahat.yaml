apiVersion: apps/v1
kind: Deployment
metadata:
  name: thetahat
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: thetahat}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: thetahat}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The drain delay, a wait in the queue, and a computation.
      terminationGracePeriodSeconds: 70
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: thetahat}
      containers:
        - name: thetahat
          image: thetahat
          ports:
            - {name: http, containerPort: 8000}
          env:
            # Keeps serving while the cluster stops routing to a pod that is going.
            - {name: THETAHAT_DRAIN_DELAY_SECONDS, value: "5"}
            - name: THETAHAT_API_KEYS
              valueFrom:
                secretKeyRef: {name: thetahat, key: api-keys, optional: true}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: thetahat
spec:
  selector: {app.kubernetes.io/name: thetahat}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: thetahat
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: thetahat}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: thetahat
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: thetahat}
