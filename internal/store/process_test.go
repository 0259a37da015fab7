package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"

	"bungyo/internal/event"
)

const writerDir, writerPairs = "STORE_TEST_WRITER_DIR", "STORE_TEST_WRITER_PAIRS"

// TestMain doubles as another process. Once its input closes, it creates a
// session and appends pairs of events, printing a line for each.
func TestMain(m *testing.M) {
	dir := os.Getenv(writerDir)
	if dir == "" {
		m.Run()
		return
	}
	must(io.ReadAll(os.Stdin))
	s := must(Open(dir))
	session := must(s.Create(NewID(), "/repo", "writer"))
	for range must(strconv.Atoi(os.Getenv(writerPairs))) {
		must(0, session.Append(now(event.Message{Text: "hello"}), now(event.Usage{})))
		fmt.Println(session.ID())
	}
	session.Close()
	must(0, s.Close())
}

func writer(t *testing.T, dir string, pairs int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = []string{writerDir + "=" + dir, writerPairs + "=" + strconv.Itoa(pairs)}
	cmd.Stderr = os.Stderr
	return cmd
}

func TestProcessesShareAStoreFromItsFirstOpen(t *testing.T) {
	const processes, pairs = 6, 30
	dir := t.TempDir() + "/new"
	gate, release, err := os.Pipe()
	must(0, err)
	defer gate.Close()
	var writers []*exec.Cmd
	for range processes {
		cmd := writer(t, dir, pairs)
		cmd.Stdin = gate
		writers = append(writers, must(cmd, cmd.Start()))
	}
	release.Close()
	for _, cmd := range writers {
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	}
	if got := must(open(t, dir).Usage(UsageFilter{})); len(got) != processes*pairs {
		t.Errorf("%d rows, want %d", len(got), processes*pairs)
	}
}

func TestAKilledProcessKeepsWhatItAppendedAndFreesItsSession(t *testing.T) {
	const acknowledged = 100
	dir := t.TempDir()
	cmd := writer(t, dir, 1<<30)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	for range acknowledged {
		lines.Scan()
	}
	id := lines.Text()
	watcher := open(t, dir)
	if _, err := watcher.Resume(id); !errors.Is(err, ErrBusy) {
		t.Errorf("Resume while the writer lives = %v, want ErrBusy", err)
	}
	want(t, "status while the writer lives", must(watcher.Find(id)).Status, Running)
	watcher.Close()
	must(0, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed

	s := open(t, dir)
	if got := len(must(s.Events(id, Filter{}))); got < 2*acknowledged || got%2 != 0 {
		t.Errorf("%d events survive, want whole pairs and at least %d", got, 2*acknowledged)
	}
	want(t, "status after the kill", must(s.Find(id)).Status, event.Interrupted)
	defer must(s.Resume(id)).Close()
	want(t, "status once reopened", must(s.Find(id)).Status, event.Interrupted)
}

func TestLookingAtALockDoesNotMakeItBusy(t *testing.T) {
	s := open(t, t.TempDir())
	session := create(t, s, "/repo")
	session.Close()
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		for range 5000 {
			s.claimed(session.ID())
		}
	})
	for range 500 {
		must(s.claim(session.ID())).Release()
	}
}
