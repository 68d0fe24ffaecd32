tlsSecret: tls
service:
  type: LoadBalancer
  port: 443
  nodePort: 30443
  loadBalancerClass: example.com/internal
  loadBalancerSourceRanges: [192.0.2.0/24]
  annotations: {example.com/internal: "true"}
  ipFamilyPolicy: RequireDualStack
  ipFamilies: [IPv6, IPv4]
  headless:
    annotations: {example.com/name: shuffle}
ingress:
  enabled: true
  className: nginx
  hosts: [{host: dovetail.example.com}, {}]
  tls: [{hosts: [dovetail.example.com], secretName: page}]
networkPolicy:
  enabled: true
  dataFrom: [{namespaceSelector: {}}]
  extraIngress: [{ports: [{port: http}]}]
  allowExternalEgress: true
