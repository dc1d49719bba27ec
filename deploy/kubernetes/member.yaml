# A program of yours that mints in process, under the machine ID of daemonset.yaml's server.
# It has the server's user and account, as it renews the Lease itself while the server is away.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      serviceAccountName: sleet
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: gateway:1.0 # yours
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: ID_OPTIONS # your program passes this to sleet_open
              value: >-
                share=/run/sleet registry=kubernetes://$(POD_NAMESPACE)/ids
                datacenter=auto machine=auto
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: lanes, mountPath: /run/sleet}
      volumes:
        - name: lanes
          hostPath: {path: /run/sleet, type: Directory}
