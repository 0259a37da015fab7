# Does TODO.md in four shards, and pushes a branch for each finished item. See docs/automation.md.
# The image holds bungyo and, in /project, a clone with its dependencies, a git identity and a way to fetch and push.
# Each shard keeps its clone and its record on the volume. A pod that is tried again goes on where the last stopped,
# collects its batches and stays within the same budget.
apiVersion: batch/v1
kind: Job
metadata: {name: bungyo-queue}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules: # another try cannot mend a mistake in the set-up, answer a question or raise the budget
      - action: FailIndex
        onExitCodes: {operator: In, values: [2, 3, 4]}
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: work, persistentVolumeClaim: {claimName: bungyo-queue}}]
      containers:
        - name: queue
          image: registry.example.com/project-with-bungyo
          envFrom: [{secretRef: {name: model-keys}}]
          volumeMounts: [{name: work, mountPath: /work}]
          command: [sh, -ec]
          args:
            - |
              shard=`expr $JOB_COMPLETION_INDEX + 1`
              export XDG_STATE_HOME=/work/state-$shard
              clone=/work/project-$shard
              if [ ! -d "$clone" ]; then
                rm -rf "$clone.new"
                cp -a /project "$clone.new"
                mv "$clone.new" "$clone"
              fi
              cd "$clone"
              git pull --ff-only
              status=0
              bungyo queue TODO.md --batch --budget 40 --shard "$shard/4" || status=$?
              git for-each-ref --format='%(refname) %(trailers:key=Bungyo-Status,valueonly,separator=)' refs/heads/bungyo/ |
                awk '$2 == "finished" { print $1 }' | xargs -r git push --no-verify origin
              exit "$status"
