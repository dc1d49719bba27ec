# What a kubernetes:// registry needs in its namespace.
# It has no `delete`: a Lease records how far its machine ID has minted, and must stay.
apiVersion: v1
kind: ServiceAccount
metadata: {name: sleet}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: sleet}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: sleet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sleet}
subjects:
  - {kind: ServiceAccount, name: sleet}
