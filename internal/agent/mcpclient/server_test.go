package mcpclient

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/config"
)

func TestAResultIsWholeAndExact(t *testing.T) {
	text := func(said string) string {
		return `{"type":"text","text":"` + strings.ReplaceAll(said, `"`, `\"`) + `"}`
	}
	for _, tt := range []struct{ name, content, structured, want string }{
		{"a summary", text("2 rows"), `{"rows": [1, 2]}`, "2 rows\n" + `{"rows":[1,2]}`},
		{"numbers", "", `{"id":9007199254740993,"price":1.10,"tag":"<a>"}`, `{"id":9007199254740993,"price":1.10,"tag":"<a>"}`},
		{"repeated", text(`{"b": 1, "a": 2}`), `{"a":2,"b":1}`, `{"b": 1, "a": 2}`},
		{"nearly repeated", text(`{"a":9007199254740992}`), `{"a":9007199254740993}`, `{"a":9007199254740992}` + "\n" + `{"a":9007199254740993}`},
		{"a wrapped value", text("hi"), `{"result":"hi"}`, "hi"},
		{"a resource", `{"type":"resource","resource":{"uri":"db://a","text":"x"}}`, "null", "db://a:\nx"},
		{"a binary", `{"type":"resource","resource":{"uri":"db://a","blob":"AA","mimeType":"a/b"}}`, "null", "db://a: [A file of the type a/b is left out.]"},
		{"a damaged image", `{"type":"image","data":"!","mimeType":"image/png"}`, "null", "[A file of the type image/png is left out.]"},
		{"a link", `{"type":"resource_link","uri":"db://a","description":"d"}`, "null", `{"type":"resource_link","uri":"db://a","description":"d"}`},
	} {
		result := readResult(gjson.Parse(`{"content":[` + tt.content + `],"structuredContent":` + tt.structured + "}"))
		if got := result.text; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

// shellServer prints $NOISE before each answer. It dies of a method that it does not know, as old servers do.
// A call is answered with $ANSWER.
const shellServer = `echo >> "$1/starts"
while read -r line; do
	id=${line#*\"id\":}; id=${id%%,*}
	case $line in
	*'"initialize"'*) answer=${GREETING:-'"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"s"}}'} ;;
	*server/discover*) [ "$GREETING" ] || exit; answer='"result":{"supportedVersions":["2026-07-28"],"capabilities":{}}' ;;
	*notifications/*) continue ;;
	*tools/list*) answer='"result":{"tools":[]}' ;;
	*tools/call*) answer=$ANSWER ;;
	*) exit ;;
	esac
	printf '%b{"jsonrpc":"2.0","id":%s,%s}\r\n' "$NOISE" "$id" "$answer"
done
case $GREETING in *lingers*) exec /bin/sleep 600 ;; esac`

func TestAServerSurvivesItsHabits(t *testing.T) {
	const large = `"result":{"content":[],"structuredContent":{"id":12345678901234567891}}`
	for name, tt := range map[string]struct {
		noise, greeting, answer, want string
		starts                        int
	}{
		"old":                {"", "", large, "12345678901234567891", 1},
		"new only":           {"", `"error":{"code":-32601,"message":"no"}`, large, "12345678901234567891", 2},
		"new only, and slow": {"", `"error":{"code":-32601,"message":"lingers"}`, large, "12345678901234567891", 2},
		"a banner":           {`Server {v1} ready\n\n`, "", large, "12345678901234567891", 1},
		"a log in JSON":      {`{"level":"info"}\n`, "", large, "12345678901234567891", 1},
		"no line end":        {"working... ", "", large, "12345678901234567891", 1},
		"a tool's error":     {"", "", `"error":{"code":-32000,"message":"no such row","data":{"row":7}}`, "no such row (error -32000)\n{\"row\":7}", 1},
		"a code of the SDK":  {"", "", `"error":{"code":-32003,"message":"quota"}`, "quota", 1},
		"a new content type": {"", "", `"result":{"content":[{"type":"table","rows":3}]}`, `"rows":3`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			script := filepath.Join(dir, "server.sh")
			if err := os.WriteFile(script, []byte(shellServer), 0o600); err != nil {
				t.Fatal(err)
			}
			s := New(config.MCPServer{
				Name: "s", Command: "/bin/sh", Args: []string{"${CLAUDE_PROJECT_DIR}/server.sh", "${PWD}"},
				Env: map[string]string{"NOISE": tt.noise, "GREETING": tt.greeting, "ANSWER": tt.answer},
			}, Options{
				Dir: dir, Env: []string{"CLAUDE_PROJECT_DIR=/elsewhere"}, CacheDir: dir, TokenDir: dir, Timeout: time.Minute,
				Redact: strings.Clone, Warn: func(message string) { t.Error(message) },
			})
			defer s.Close()
			for range 2 {
				live, _, err := s.connect(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				result, err := s.request(t.Context(), live, "any", []byte("{}"))
				if err != nil {
					t.Fatal(err)
				}
				said := result.text
				if !strings.Contains(said, tt.want) || result.failed != strings.HasPrefix(tt.answer, `"error"`) {
					t.Errorf("got %q with failed %t, want %q", said, result.failed, tt.want)
				}
			}
			if starts, _ := os.ReadFile(filepath.Join(dir, "starts")); len(starts) != tt.starts {
				t.Errorf("it was started %d times, want %d", len(starts), tt.starts)
			}
		})
	}
}

func TestOnlyAVariableThatIsUsedMustBeSet(t *testing.T) {
	unset := map[string]string{"Token": "${UNSET}"}
	for _, tt := range []struct {
		entry  config.MCPServer
		starts bool
	}{
		{config.MCPServer{Command: "s", Headers: unset}, true},
		{config.MCPServer{Command: "s", Env: unset}, false},
		{config.MCPServer{URL: "https://s.invalid", Env: unset}, true},
		{config.MCPServer{URL: "https://s.invalid", Headers: unset}, false},
	} {
		if err := New(tt.entry, Options{}).unsetVariable; (err == nil) != tt.starts {
			t.Errorf("%s: got the error %v, want it to start: %t", tt.entry, err, tt.starts)
		}
	}
}
