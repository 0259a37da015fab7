// Package demo is a small project, and scripted models that add a feature to it.
//
// Only the models are scripted. Their patches, the checks that fail and pass,
// the sandbox and the bill's arithmetic are the real ones.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/fakellm"
	"bungyo/internal/repo/workspace"
)

// Request is what the demo's user asks for.
const Request = "let words.sh read files, filter the words, and print CSV, JSON or a bar chart"

// SmallRequest is about the least that takes real models through every step.
const SmallRequest = `in the usage line of words.sh, say FILE instead of TEXT`

//go:embed project patches
var files embed.FS

//go:embed script.json
var script string

// Create makes the project in dir, as a git repository with one commit.
func Create(ctx context.Context, dir string, env []string) error {
	project, err := fs.Sub(files, "project")
	if err == nil {
		err = os.CopyFS(dir, project)
	}
	if err != nil {
		return err
	}
	// The user's own git settings, such as hooks and signing, must not apply here.
	env = slices.Concat(env, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull})
	for _, args := range [][]string{
		{"init", "-q"},
		{"add", "-A"},
		{"-c", "user.name=bungyo demo", "-c", "user.email=demo@example.com", "commit", "-q", "-m", "Count words"},
	} {
		if err := workspace.Git(ctx, dir, env, nil, io.Discard, args...); err != nil {
			return fmt.Errorf("making the demo's repository, which needs git on PATH: %w", err)
		}
	}
	return nil
}

// Serve starts the scripted models on loopback. Each turn takes pause, so that a person can follow it.
func Serve(pause time.Duration) (*fakellm.Server, error) {
	cast := fakellm.Cast{Scout: player("scout", pause), Orchestrator: player("orchestrator", pause), Implementer: player("implementer", pause)}
	return fakellm.Start(cast.Play)
}

// player plays a role's turns in script.json. They think as much as the benchmark assumes.
func player(role string, pause time.Duration) fakellm.Player {
	var turns []fakellm.Turn
	for _, line := range gjson.Get(script, role).Array() {
		turn := fakellm.Say(line.Get("say").Str)
		if patch, err := files.ReadFile("patches/" + line.Get("patch").Str); err == nil {
			turn = fakellm.Patch(string(patch))
		} else if tool := line.Get("use").Str; tool != "" {
			turn = fakellm.Use(tool, line.Get("with").Raw)
		}
		turn.Think = int(line.Get("think").Int())
		turn.Delay = pause
		turns = append(turns, turn)
	}
	return fakellm.Script(turns...)
}
