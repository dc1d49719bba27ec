# Gives the Leases of a kubernetes:// registry a queue of their own in the API server, so that other
# workloads cannot crowd out their renewals. Applying it takes a cluster administrator.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: sleet}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 100}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: sleet}
spec:
  priorityLevelConfiguration: {name: sleet}
  matchingPrecedence: 1000 # before the 9000 of all service accounts
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: sleet, namespace: default} # put in the namespace of role.yaml
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, list, create, update]
          namespaces: ["*"]
