# Runs an evaluation in four shards. The image holds bungyo, a full clone and its dependencies.
# Each shard keeps its state on the volume, so a pod that is tried again goes on where the last stopped, within the same budget.
# Afterwards, run: bungyo eval merge /out/shard-*.json
apiVersion: batch/v1
kind: Job
metadata: {name: bungyo-eval}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: out, persistentVolumeClaim: {claimName: bungyo-eval}}]
      containers:
        - name: eval
          image: registry.example.com/project-with-bungyo
          workingDir: /project
          envFrom: [{secretRef: {name: model-keys}}]
          volumeMounts: [{name: out, mountPath: /out}]
          command: [sh, -c]
          args:
            - |
              i=`expr $JOB_COMPLETION_INDEX + 1`
              export XDG_STATE_HOME=/out/state-$i
              exec bungyo eval --tasks tasks.toml --budget 200 --shard $i/4 --json > /out/shard-$i.json
