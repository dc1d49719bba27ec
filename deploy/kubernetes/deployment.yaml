# Servers behind one Service. Each takes a free machine ID from the namespace's Leases.
# It needs role.yaml, a Secret named sleet-token with the key `token`, and Kubernetes 1.30.
apiVersion: apps/v1
kind: Deployment
metadata: {name: sleet}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app: sleet}
  template:
    metadata:
      labels: {app: sleet}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: sleet}
      serviceAccountName: sleet
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: sleet-server
          image: sleet:0.4.0 # from the Containerfile; put your image registry's name in front
          command: [sleet-server]
          args:
            - --http=0.0.0.0:7070
            - --http=[::]:7070
            - --resp=0.0.0.0:7379
            - --resp=[::]:7379
            - --token-file=/etc/sleet/token
            - --registry=kubernetes://$(POD_NAMESPACE)/ids
            - --datacenter=auto
            - --machine=auto
            - --workers=1
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: http, containerPort: 7070}
            - {name: resp, containerPort: 7379}
          # No liveness probe: a restart does not repair a registry, and the server resumes by itself.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
          lifecycle:
            preStop: {sleep: {seconds: 5}} # until the Service has stopped sending connections
          # No limit on CPU: throttling would also hold up the thread that renews the Lease.
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: token, mountPath: /etc/sleet, readOnly: true}
      volumes:
        - name: token
          secret: {secretName: sleet-token, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata: {name: sleet}
spec:
  selector: {app: sleet}
  ipFamilyPolicy: PreferDualStack
  ports:
    - {name: http, port: 7070, targetPort: http}
    - {name: resp, port: 7379, targetPort: resp}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: sleet}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: sleet}
