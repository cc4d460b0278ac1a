# For KubeRay 1.6 or later. Set the image and the bucket, then: kubectl apply -f rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: distql-taxi
spec:
  # The pods go away with the job, so results go to a bucket. A retry continues from there.
  entrypoint: >-
    distql run configs/taxi.yaml --set train.workers=8 --out s3://my-bucket/taxi --resume
  backoffLimit: 3
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # keeps the workers off the driver's node
      template:
        spec:
          containers:
            - name: head
              image: distql:latest
              resources:
                limits: {cpu: "2", memory: 4Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: distql:latest
                resources:
                  limits: {cpu: "4", memory: 4Gi}
