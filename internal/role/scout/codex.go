package scout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"bungyo/internal/config"
	"bungyo/internal/role/codex"
)

const (
	codexRules = "\nRead nothing outside the current directory. Your last message is your report: a JSON object with answer, refs and checks."
	// maxCommands allows two for each of the turns that bungyo's own scout has.
	maxCommands = 2 * maxTurns
)

// Codex is a model in the Codex CLI, in a read-only copy of the repository.
type Codex struct {
	CLI   *codex.CLI
	Model config.Model
}

// Explore implements [Scout].
func (c Codex) Explore(ctx context.Context, task Task) (report Report, err error) {
	if task.Limit > 0 { // it cannot be hurried once it has started
		task.Question += fmt.Sprintf("\n\nYou have %s, so look once or twice and report.", task.Limit)
	}
	if err := task.begin(ctx); err != nil {
		return report, err
	}
	if _, over := task.Transcript.Finished(); !over {
		timed, cancel := context.WithTimeout(ctx, cmp.Or(task.Limit*3/2, noLimit)) // as long as bungyo's own scout has, with its last turn
		defer cancel()
		if err := c.takeTurn(timed, task); err != nil && timed.Err() != nil {
			return report, tookTooLong(task.Limit)
		} else if err != nil {
			return report, err
		}
	}
	if turn, _ := task.Transcript.Finished(); json.Unmarshal([]byte(turn.Text), &report) != nil {
		return Report{}, nil // prose with no citations is not worth the orchestrator's price
	}
	return report, nil
}

func (c Codex) takeTurn(ctx context.Context, task Task) error {
	tree, err := task.Trees.Head(ctx)
	if err != nil {
		return err
	}
	// OpenAI takes only a closed schema for a reply, with every field required.
	closing := strings.NewReplacer(`{"type":"object",`, `{"additionalProperties":false,"type":"object",`, `"refs"]`, `"refs","checks"]`)
	schema := closing.Replace(string(definition("report").Schema))
	return c.CLI.Reply(ctx, codex.Turn{
		Transcript: task.Transcript, Model: c.Model.Name, Effort: c.Model.Effort, Rules: prompt + codexRules,
		Tree: tree, Schema: []byte(schema), MaxActions: maxCommands,
	})
}
