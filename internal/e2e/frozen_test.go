package e2e

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// A frozen store is an archive of what an older bungyo left behind: the user's repository, and
// their HOME without what is only a cache. TestFreezeStores makes them. They are never edited.

// manifestFile is the name of the manifest in an archive.
const manifestFile = "manifest.json"

// A manifest is what the older bungyo and its models said about a frozen store.
type manifest struct {
	// Top is the directory that held the repository and HOME.
	Top string `json:"top"`
	// Cost is the output of the costReport command.
	Cost json.RawMessage `json:"cost"`
	// Batch is the id of a batch that was not collected, and BatchResult what the provider has for it.
	Batch       string `json:"batch,omitempty"`
	BatchResult string `json:"batch_result,omitempty"`
}

func costReport() []string {
	return []string{"cost", "--all", "--json", "--by", "role,model,delegation"}
}

// approvalFiles matches, in HOME, the files in which formats 2 and 3 keep lasting answers.
const approvalFiles = ".local/state/bungyo/approvals/*.json"

// migrate is the outside command of the frozen stores. It adds a line to ~/migrations.
const migrate = "sh migrate.sh"

// frozenFiles is the project in most frozen stores.
func frozenFiles() testrepo.Files {
	files := greeter()
	files["a.txt"] = "old\n"
	return files
}

// thaw unpacks a frozen store into a new world.
func thaw(t *testing.T, archive string, cast fakellm.Cast) (*world, manifest) {
	t.Helper()
	archive, err := filepath.Abs(archive)
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, nil, cast)
	top := w.At(filepath.Dir(w.Dir))
	w.Remove(".git")
	// With -m the files are new, so that the snapshots do not expire as the archive ages.
	top.Shell(fmt.Sprintf("tar -xzmf '%s'", archive))

	var m manifest
	if err := json.Unmarshal([]byte(top.Read(manifestFile)), &m); err != nil {
		t.Fatal(err)
	}
	w.relocate(m.Top, top.Dir)
	moved := strings.NewReplacer(m.Top, top.Dir, checkoutID(filepath.Join(m.Top, "repo")), checkoutID(w.Dir))
	m.Cost = json.RawMessage(moved.Replace(string(m.Cost)))
	if m.Batch != "" {
		w.serveBatch(m.Batch, m.BatchResult)
	}
	return w, m
}

// relocate makes the store look as if it had been written under another directory, so that tests
// can run in parallel. It replaces that path, as plain text, and the ids that formats 1 to 3
// derive from it. Messages are left alone, because the models' signatures cover them.
func (w *world) relocate(from, to string) {
	w.t.Helper()
	oldID := checkoutID(filepath.Join(from, "repo"))
	newID := checkoutID(w.Dir)
	relocated := strings.NewReplacer(from, to, oldID, newID)
	for _, dir := range w.glob(".local/state/bungyo/eval/*", ".cache/bungyo/eval/*") {
		w.rename(dir, newID)
	}
	for _, file := range w.glob(".local/state/bungyo/repos/*/root", ".cache/bungyo/eval/*/*/state/repos/*/root") {
		root := relocated.Replace(w.Read(file))
		w.Write(testrepo.Files{file: root})
		w.rename(filepath.Dir(file), checkoutID(root))
	}
	for _, file := range w.glob(approvalFiles) {
		w.Write(testrepo.Files{file: relocated.Replace(w.Read(file))})
		w.rename(file, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(w.Dir))))
	}

	db, err := sql.Open("sqlite", filepath.Join(w.stateDir(), "bungyo.db"))
	if err != nil {
		w.t.Fatal(err)
	}
	defer db.Close()
	for _, update := range []string{
		"UPDATE sessions SET repo = replace(repo, ?1, ?2)",
		"UPDATE checkpoints SET data = replace(data, ?1, ?2)",
		"UPDATE events SET body = replace(body, ?1, ?2) WHERE type != 'message'",
	} {
		for old, replacement := range map[string]string{from: to, oldID: newID} {
			if _, err := db.Exec(update, old, replacement); err != nil {
				w.t.Fatal(err)
			}
		}
	}
}

// checkoutID is the name that formats 1 to 3 give to the directories of a checkout.
func checkoutID(root string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(root+"\x00sha1")))
}

// glob returns the paths in HOME that match any of the patterns.
func (w *world) glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(w.Home, pattern))
		if err != nil {
			w.t.Fatal(err)
		}
		paths = append(paths, found...)
	}
	return paths
}

// rename gives a file or directory another name in the same parent.
func (w *world) rename(path, name string) {
	if err := os.Rename(path, filepath.Join(filepath.Dir(path), name)); err != nil {
		w.t.Fatal(err)
	}
}

// serveBatch has the provider remember a batch that has ended.
func (w *world) serveBatch(id, result string) {
	path := "/v1/messages/batches/" + id
	mux := http.NewServeMux()
	mux.Handle("/", w.server)
	mux.HandleFunc("GET "+path, func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(out, `{"id": %q, "type": "message_batch", "processing_status": "ended", "results_url": %q}`,
			id, "http://"+r.Host+path+"/results")
	})
	mux.HandleFunc("GET "+path+"/results", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "application/x-jsonl")
		fmt.Fprint(out, result)
	})
	provider := httptest.NewServer(mux)
	w.t.Cleanup(provider.Close)
	w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+provider.URL)
}
