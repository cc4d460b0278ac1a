# For Ray's cluster launcher, on AWS. From the repository's root:
#   pip wheel --no-deps --wheel-dir dist .
#   ray up cluster/launcher.yaml
#   ray exec cluster/launcher.yaml \
#     'distql init taxi > t.yaml && distql run t.yaml --address auto --set train.workers=8'
cluster_name: distql
max_workers: 2
auth_mode: token

provider:
  type: aws
  region: us-west-2

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-cpu
  container_name: distql

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # keeps the workers off the driver's node
    node_config: {InstanceType: m6i.large}
  workers:
    min_workers: 2
    max_workers: 2
    resources: {}
    node_config: {InstanceType: c6i.xlarge}

file_mounts:
  /tmp/wheels: dist
setup_commands:
  - pip install /tmp/wheels/distql-*.whl
