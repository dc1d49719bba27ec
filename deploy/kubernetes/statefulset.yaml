# A program of yours that mints in process with no shared registry: the pod's index keeps it apart
# from the others, and its volume keeps it from repeating IDs on a node whose clock is behind.
#
# The index is the datacenter, so that `machines` may be raised up to 32: as the machine ID, it
# would reach into the next pod's. A second StatefulSet takes machine IDs that this one does not.
# Never force-delete a pod whose node is cut off, as its twin may still run. Scale to 0 before you
# move the index from one field to the other. The label needs Kubernetes 1.28.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: orders}
spec:
  serviceName: orders
  replicas: 8 # at most 32 with the default layout
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532 # or the volume is root's
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: orders
          image: orders:1.0 # yours
          env:
            - name: POD_INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            - name: ID_OPTIONS # your program passes this to sleet_open
              value: datacenter=$(POD_INDEX) machine=0 machines=1 registry=/var/lib/ids/registry
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ids, mountPath: /var/lib/ids}
  volumeClaimTemplates:
    - metadata: {name: ids}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
