package codex

import (
	"bytes"
	"cmp"
	"encoding/json"

	"bungyo/internal/base/abspath"
	"bungyo/internal/event"
)

// maxLine bounds a line of Codex's output. A longer one is dropped.
const maxLine = 32 << 20

// A report is one line of `codex exec --json`.
type report struct {
	Type   string `json:"type"`
	Thread string `json:"thread_id"`
	Item   item   `json:"item"`
	Usage  usage  `json:"usage"`
	// Message and Error say what went wrong.
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
}

type item struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Status   string `json:"status"`
	Command  string `json:"command"`
	ExitCode *int   `json:"exit_code"`
	Changes  []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

// action returns what a finished item did in dir, if it did anything.
func (i item) action(dir string) (action event.Action, ok bool) {
	if i.Type == "command_execution" {
		return event.Action{Command: i.Command, ExitCode: *cmp.Or(i.ExitCode, new(-1))}, true
	}
	for _, change := range i.Changes {
		if path, within := abspath.Relative(dir, change.Path); within {
			change.Path = path
		}
		action.Files = append(action.Files, change.Path)
	}
	return action, i.Type == "file_change" && i.Status != "failed"
}

// A usage is a thread's running total. Its cached and written tokens are among its input.
type usage struct {
	Input     int `json:"input_tokens"`
	Cached    int `json:"cached_input_tokens"`
	Written   int `json:"cache_write_input_tokens"`
	Output    int `json:"output_tokens"`
	Reasoning int `json:"reasoning_output_tokens"`
}

// beyond returns what the total holds besides the tokens already booked.
func (u usage) beyond(booked event.Tokens) event.Tokens {
	return event.Tokens{
		Input: max(0, u.Input-u.Cached-u.Written-booked.Input), CacheRead: max(0, u.Cached-booked.CacheRead),
		WriteShort: max(0, u.Written-booked.WriteShort), Output: max(0, u.Output-booked.Output), Reasoning: max(0, u.Reasoning-booked.Reasoning),
	}
}

// A stream is a writer that passes on each line that is a report.
type stream struct {
	take    func(report)
	partial []byte
}

func (s *stream) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if len(s.partial) < maxLine {
			s.partial = append(s.partial, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			if r := (report{}); json.Unmarshal(s.partial, &r) == nil {
				s.take(r)
			}
			s.partial = s.partial[:0]
		}
	}
	return len(data), nil
}
