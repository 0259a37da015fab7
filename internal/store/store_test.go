package store

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/event"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func create(t testing.TB, s *Store, repo string, events ...event.Event) *Session {
	t.Helper()
	session := must(s.Create(NewID(), repo, ""))
	t.Cleanup(session.Close)
	add(t, session, events...)
	return session
}

func add(t testing.TB, s *Session, events ...event.Event) {
	t.Helper()
	if err := s.Append(events...); err != nil {
		t.Fatal(err)
	}
}

func loadSQL(t *testing.T, dir, script string) {
	t.Helper()
	db := must(sql.Open("sqlite", filepath.Join(dir, "bungyo.db")))
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
}

func now(body event.Body) event.Event { return event.Origin{}.From(body) }

// history has every stored type of event, and every field of a usage. The
// format-1 fixture holds it, so it must not change.
func history() []event.Event {
	lead, worker := event.Origin{Role: event.Orchestrator}, event.Origin{Role: event.Implementer, Delegation: "d1"}
	files := []event.FileChange{{Path: "設計 メモ.md", Added: 2, Removed: 1}}
	events := []event.Event{
		{
			Body: event.Start{
				Session:   "0123456789ab",
				Repo:      "/repo",
				Models:    map[event.Role]string{event.Orchestrator: "anthropic/claude-fable-5"},
				BudgetUSD: 10,
				Sandbox:   "full",
			},
		},
		{Body: event.Request{Text: "add a flag'); DROP TABLE events; --\x00"}},
		{
			Origin: lead,
			Body: event.Message{
				Conversation: "main",
				From:         event.User,
				Text:         "see",
				Images:       []event.Image{{MediaType: "image/png", Data: []byte{0, 255}}},
				Shared:       true,
			},
		},
		{Origin: lead, Body: event.Usage{
			Provider: "anthropic", Model: "claude-fable-5", Conversation: "main", Purpose: event.Discarded, Tier: event.Batch, Regional: true,
			Tokens:  event.Tokens{Input: 1, CacheRead: 2, WriteShort: 3, WriteLong: 4, Output: 6, Reasoning: 5},
			CostUSD: new(0.125), Seconds: 1.5,
		}},
		{Origin: lead, Body: event.Message{
			Conversation: "main", From: event.Assistant, Calls: []event.Call{{ID: "c1", Name: "implement", Input: `{"spec": `}},
			Raw: json.RawMessage(`[{"z":"a<b&c","a":"\u00e9é","n":1.0}]`), Wire: "anthropic", Model: "claude-fable-5", ContextTokens: 16,
		}},
		{
			Origin: worker,
			Body: event.Brief{
				Spec:       "spec",
				Files:      []string{"a.go"},
				Writes:     []string{"*.go"},
				Acceptance: []event.Acceptance{{Command: "go test", Expect: "ok", NoNewFailures: true}},
			},
		},
		{
			Origin: worker,
			Body:   event.Pack{Conversation: "d1.1", Model: "gpt-5.6-luna", Pieces: []event.Piece{{Name: "a.go", Source: "brief", Bytes: 9}}},
		},
		{Origin: worker, Body: event.Message{Conversation: "d1.1", From: event.Tool, Text: "no", CallID: "c2", IsError: true}},
		{
			Origin: worker,
			Body:   event.Usage{Provider: "codex", Model: "gpt-5.6-luna", Conversation: "d1.1", CostUSD: new(0.25), Subscription: true},
		},
		{Origin: worker, Body: event.Usage{Provider: "ollama", Model: "qwen3", Conversation: "d1.2", Estimated: true}},
		{Origin: worker, Body: event.Action{Command: "ls", ExitCode: 1, Files: []string{"a.go"}}},
		{Origin: worker, Body: event.Checks{Round: 1, Results: []event.Check{{Command: "go test", Passed: true, Summary: "ok", Seconds: 2}}}},
		{Origin: worker, Body: event.Progress{State: event.InReview, Round: 1, Detail: "ready"}},
		{Origin: worker, Body: event.Diff{Text: "+x", Files: files, FollowUp: true}},
		{
			Origin: worker,
			Body: event.Review{
				Findings: []event.Finding{{ID: "f1", File: "a.go", Line: 3, Problem: "p", Confidence: "low", Severity: "minor", Sent: true}},
			},
		},
		{Origin: worker, Body: event.Landed{Files: files}},
		{Origin: worker, Body: event.Undone{Files: files}},
		{Body: event.Notice{Text: "careful", Warning: true}},
		{Origin: lead, Body: event.Answer{Text: "done", Final: true}},
		{Origin: lead, Body: event.Question{Text: "more?"}},
		{Body: event.Result{Status: event.Asked, Session: "0123456789ab", Answer: "more?", Seconds: 3, Bill: event.Bill{KnownUSD: 0.375}}},
	}
	for i := range events {
		events[i].Time = time.Unix(1_798_000_000+int64(i), 7)
	}
	return events
}

func TestEventsComeBackAsTheyWere(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	session := create(t, s, "/repo", history()[:4]...)
	add(t, session, now(event.Delta{Text: "x"}), now(event.Step{Text: "y"}), now(event.Checkpoint{Key: "k", Data: []byte("1")}))
	session.Close()
	s.Close()

	s = open(t, dir)
	resumed := must(s.Resume(session.ID()))
	defer resumed.Close()
	add(t, resumed, history()[4:]...)
	if got := must(s.Events(session.ID(), Filter{})); !reflect.DeepEqual(got, history()) {
		t.Errorf("got  %+v\nwant %+v", got, history())
	}
}

func TestFormatOneOpensWhole(t *testing.T) {
	dir := t.TempDir()
	loadSQL(t, dir, string(must(os.ReadFile("testdata/format1.sql"))))
	s := open(t, dir)
	info := must(s.Find("0123"))
	if !strings.HasPrefix(info.Title, "add a flag") {
		t.Errorf("title = %q, want the first request", info.Title)
	}
	want(t, "repo", info.Repo, "/repo")
	want(t, "status", info.Status, event.Asked)
	want(t, "cost with an unpriced model", info.CostUSD, nil)
	if got := must(s.Events(info.ID, Filter{})); !reflect.DeepEqual(got, history()) {
		t.Errorf("got  %+v\nwant %+v", got, history())
	}
	if got := must(s.Checkpoints(info.ID, "")); string(got["delegation/d1"]) != `{"state":"landed"}` {
		t.Errorf("checkpoints = %s", got)
	}
	session := must(s.Resume(info.ID))
	defer session.Close()
	add(t, session, history()...)
	if got := must(s.Usage(UsageFilter{})); len(got) != 6 {
		t.Errorf("%d usage rows after appending, want 6", len(got))
	}
}

// An older bungyo must refuse the file from then on, since it would misread what is added.
func TestOpeningAnOlderStoreRaisesItsFormat(t *testing.T) {
	for _, older := range []int{1, 2} {
		dir := t.TempDir()
		loadSQL(t, dir, fmt.Sprintf("%s\nPRAGMA user_version = %d", must(os.ReadFile("testdata/format1.sql")), older))
		s := open(t, dir)
		var version int
		if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil || version != 3 {
			t.Errorf("a store of format %d now has format %d (%v), want 3", older, version, err)
		}
		if got := must(s.Events(must(s.Find("0123")).ID, Filter{})); !reflect.DeepEqual(got, history()) {
			t.Errorf("format %d: got  %+v\nwant %+v", older, got, history())
		}
	}
}

func TestFilters(t *testing.T) {
	s := open(t, t.TempDir())
	id := create(t, s, "/repo", history()...).ID()
	create(t, s, "/repo", history()...)
	for _, tt := range []struct {
		name   string
		filter Filter
		want   string
	}{
		{"types", Filter{Types: []string{"result", "request"}}, "request result"},
		{"usage alone", Filter{Types: []string{"usage"}}, "usage usage usage"},
		{"conversation", Filter{Conversation: "main"}, "message usage message"},
		{"delegation and type", Filter{Delegation: "d1", Types: []string{"message", "usage"}}, "message usage usage"},
		{"last counts both tables together", Filter{Conversation: "d1.1", Last: 2}, "message usage"},
		{"no match", Filter{Delegation: "d"}, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var got []string
			for _, e := range must(s.Events(id, tt.filter)) {
				got = append(got, e.Body.Type())
			}
			if strings.Join(got, " ") != tt.want {
				t.Errorf("Events(%+v) = %v, want %s", tt.filter, got, tt.want)
			}
		})
	}
}

func TestUsageFilters(t *testing.T) {
	s := open(t, t.TempDir())
	first := create(t, s, "/a", history()...)
	create(t, s, "/b", history()...)
	for filter, want := range map[UsageFilter]int{
		{}: 6, {Repo: "/a"}: 3, {Session: first.ID()}: 3, {Session: first.ID(), Repo: "/b"}: 0,
		{Since: history()[8].Time}: 4, {Since: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}: 0,
	} {
		if got := must(s.Usage(filter)); len(got) != want {
			t.Errorf("Usage(%+v) has %d rows, want %d", filter, len(got), want)
		}
	}
	e := history()[3]
	if got, want := must(s.Usage(UsageFilter{}))[0], (UsageRow{first.ID(), e.Time, e.Origin, e.Body.(event.Usage)}); !reflect.DeepEqual(
		got,
		want,
	) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCheckpointsKeepTheNewestAndMatchPrefixesLiterally(t *testing.T) {
	s := open(t, t.TempDir())
	point := func(key, data string) event.Event { return now(event.Checkpoint{Key: key, Data: []byte(data)}) }
	id := create(t, s, "/repo", point("a_/1", "1"), point("ab/1", "2"), point("A_/1", "3"), point("a_/1", "4")).ID()
	got := must(s.Checkpoints(id, "a_/"))
	want(t, "checkpoints with the prefix", len(got), 1)
	want(t, "the newest data", string(got["a_/1"]), "4")
}

func TestAppendIsAllOrNothing(t *testing.T) {
	s := open(t, t.TempDir())
	session := create(t, s, "/repo")
	if session.Append(now(event.Request{Text: "a"}), now(event.Usage{}), now(event.Message{Raw: []byte("{")})) == nil {
		t.Fatal("malformed raw JSON was stored")
	}
	want(t, "events after a failed append", len(must(s.Events(session.ID(), Filter{}))), 0)
	want(t, "title after a failed append", must(s.Find(session.ID())).Title, "")
	session.Close()
	if session.Append(now(event.Request{})) == nil {
		t.Error("a session took an append after giving up its lock")
	}
}

func TestListing(t *testing.T) {
	s := open(t, t.TempDir())
	old := create(t, s, "/a", now(event.Start{}), now(event.Request{Text: "first\n\x1b[2Jline"}), now(event.Request{Text: "second"}))
	other := create(t, s, "/b", history()...)
	idle := create(t, s, "/a", now(event.Request{}))
	create(t, s, "/a") // it never got as far as a request
	add(t, old, now(event.Usage{CostUSD: new(0.5)}), now(event.Usage{CostUSD: new(0.25)}))

	got := must(s.List("/a", 0))
	if len(got) != 2 {
		t.Fatalf("List = %+v, want two sessions", got)
	}
	want(t, "the first listed", got[0].ID, old.ID())
	want(t, "the second listed", got[1].ID, idle.ID())
	want(t, "title", got[0].Title, "first ␛[2Jline")
	want(t, "cost", *got[0].CostUSD, 0.75)
	want(t, "status", got[0].Status, Running)
	want(t, "served", got[0].Served, true)
	want(t, "cost with no usage", *got[1].CostUSD, 0)

	found := must(s.Find(strings.ToUpper(other.ID()[:9])))
	want(t, "status of the one found", found.Status, event.Asked)
	want(t, "cost of the one found", found.CostUSD, nil)
	want(t, "the one found is served", found.Served, false)
	if got := must(s.List("", 2)); len(got) != 2 {
		t.Errorf("a limit of 2 gave %d", len(got))
	}
}

func TestOnlyARunLedFromOutsideIsServed(t *testing.T) {
	type models = map[event.Role]string
	served := models{event.Scout: "m", event.Implementer: "m"}
	split, alone := models{event.Orchestrator: "m", event.Scout: "m", event.Implementer: "m"}, models{event.Implementer: "m"}
	want(t, "Served, for a run that a client leads", Served(event.Start{Models: served}), true)
	want(t, "Served, for a split run", Served(event.Start{Models: split}), false)
	want(t, "Served, for a model alone", Served(event.Start{Models: alone}), false)
}

func TestFindRefusesWhatIsNotOneSession(t *testing.T) {
	s := open(t, t.TempDir())
	var initials []byte
	for range 17 {
		initials = append(initials, create(t, s, "/repo").ID()[0])
	}
	for _, id := range []string{"", "%", "_", "zz", "../x"} {
		if _, err := s.Find(id); !errors.Is(err, ErrNotFound) {
			t.Errorf("Find(%q) = %v", id, err)
		}
	}
	shared := slices.IndexFunc(initials, func(c byte) bool { return bytes.Count(initials, []byte{c}) > 1 })
	if _, err := s.Find(string(initials[shared])); err == nil || !strings.Contains(err.Error(), "give more") {
		t.Errorf("an ambiguous prefix gave %v, want a request for more of the id", err)
	}
}

func TestOnlyTheOwnerCanRead(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "状態 ?a=b&c#d%41'\"\n")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	create(t, open(t, dir), "/repo", history()...)
	var names []string
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
		names = append(names, info.Name())
		return err
	})
	must(0, err)
	for _, name := range []string{"bungyo.db-wal", "bungyo.db-shm"} {
		if !slices.Contains(names, name) {
			t.Errorf("the files %q lack %s, so its mode was not checked", names, name)
		}
	}
}

func TestUnusableStoresAreRefusedUntouched(t *testing.T) {
	for want, spoil := range map[string]func(dir string){
		"upgrade bungyo": func(dir string) { loadSQL(t, dir, fmt.Sprintf("PRAGMA user_version = %d", format+1)) },
		"move it away": func(dir string) {
			must(0, os.WriteFile(filepath.Join(dir, "bungyo.db"), bytes.Repeat([]byte("junk"), 2000), 0o600))
		},
	} {
		dir := t.TempDir()
		spoil(dir)
		before := must(os.ReadFile(filepath.Join(dir, "bungyo.db")))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("Open = %v, want the path and %q", err, want)
		}
		if !bytes.Equal(before, must(os.ReadFile(filepath.Join(dir, "bungyo.db")))) {
			t.Errorf("%s: the file was changed", want)
		}
	}
}

func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	session := create(t, s, "/repo", history()...)
	big := now(event.Message{Text: strings.Repeat("x", 1<<20)})
	must(s.db.Exec("PRAGMA max_page_count = 20"))
	if err := session.Append(big); !errors.Is(err, disk.ErrFull) || !strings.Contains(err.Error(), "free some space") {
		t.Fatalf("Append = %v, want disk.ErrFull with the remedy", err)
	}
	must(s.db.Exec("PRAGMA max_page_count = 10000"))
	add(t, session, big)
	if got := must(s.Events(session.ID(), Filter{})); len(got) != len(history())+1 {
		t.Errorf("%d events, want %d", len(got), len(history())+1)
	}
}

func TestAppendsAreSyncedAfterTheFastStart(t *testing.T) {
	s := open(t, t.TempDir())
	create(t, s, "/repo")
	var mode string
	var synchronous int
	err := s.db.QueryRow("SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &synchronous)
	must(0, err)
	want(t, "journal_mode", mode, "wal")
	want(t, "synchronous", synchronous, 1)
}

func TestCallInputs(t *testing.T) {
	s := must(Open(t.TempDir()))
	defer s.Close()
	session := must(s.Create(NewID(), "/repo", ""))
	defer session.Close()
	calls := []event.Call{{Input: `{"command":"echo \"a\""}`}, {Input: "not JSON"}}
	must(0, session.Append(
		now(event.Message{Conversation: "main", From: event.User, Parts: []event.Message{{From: event.Assistant, Calls: calls}}}),
		now(event.Message{Conversation: "main", From: event.Assistant, Text: "no call"}),
		now(event.Message{Conversation: strings.Repeat("long", 100), From: event.Assistant, Calls: calls}),
	))
	if got, inputs := must(s.CallInputs(session.ID())), []string{calls[0].Input, calls[1].Input}; !reflect.DeepEqual(got, inputs) {
		t.Errorf("CallInputs = %q, want %q", got, inputs)
	}
}
