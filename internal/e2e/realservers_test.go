//go:build optin

package e2e

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
	"bungyo/internal/testkit/testrepo"
)

var (
	liteLLM     = flag.String("litellm", "", "the `path` of the litellm program, from pip's litellm[proxy]")
	llamaServer = flag.String("llama-server", "", "the `path` of llama-server")
	ggufModel   = flag.String("gguf", "", "the `path` of a chat model for llama-server")
)

// startServer runs a program on a free loopback port, with only the given environment, until it answers at the path.
func startServer(t *testing.T, readyPath string, env []string, program string, args ...string) (url string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()
	home := t.TempDir()
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, append(args, "--host", "127.0.0.1", "--port", port)...)
	cmd.Dir = home
	cmd.Env = slices.Concat(env, []string{"HOME=" + home, "PATH=/usr/bin:/bin"})
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // it is killed when the test ends
	}()
	t.Cleanup(func() {
		<-ended
		if said, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of its log:\n%s", said[max(0, len(said)-3000):])
		}
	})
	url = "http://127.0.0.1:" + port
	for {
		select {
		case <-ended:
			t.Fatalf("%s ended before it was ready", program)
		case <-time.After(time.Second):
		}
		if res, err := http.Get(url + readyPath); err == nil {
			res.Body.Close()
			if res.StatusCode == http.StatusOK {
				return url
			}
		}
	}
}

func TestLiteLLMCarriesAChangeOnEachWire(t *testing.T) {
	if *liteLLM == "" {
		t.Skip("give -litellm")
	}
	const key = "sk-made-up-master-key-0123456789"
	cast := scoutedGreeting()
	cast.Implementer = func(r *fakellm.Request) fakellm.Turn {
		if r.Turns == 0 && r.Offers("edit") {
			return fakellm.Use("edit", `{"path": "greeting.txt", "old_string": "goodbye", "new_string": "hello"}`)
		}
		return greeting().Implementer(r)
	}
	upstream := newWorld(t, greeter(), cast)
	settings := "general_settings: {master_key: " + key + "}\nlitellm_settings: {telemetry: false}\nmodel_list:\n"
	for _, id := range []string{
		"anthropic/claude-fable-5", "anthropic/claude-haiku-5-5", "openai/gpt-5.6-sol", "openai/gpt-5.6-luna", "deepseek/deepseek-v4-pro",
	} {
		vendor, name, _ := strings.Cut(id, "/")
		e := upstream.server.Endpoint(llm.Responses)
		if vendor == "anthropic" {
			e = upstream.server.Endpoint(llm.Anthropic)
		}
		settings += fmt.Sprintf("- {model_name: %s, litellm_params: {model: %s, api_base: %q, api_key: %s}}\n", name, id, e.BaseURL, e.Key)
	}
	file := filepath.Join(upstream.Home, "litellm.yaml")
	upstream.Write(testrepo.Files{file: settings})
	offline := []string{
		"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_BLOG_POSTS=True",
		"LITELLM_LOCAL_POLICY_TEMPLATES=True", "LITELLM_LOCAL_AUTOROUTER_PRESETS=True",
		"LITELLM_TELEMETRY=False", "HF_HUB_OFFLINE=1",
	}
	url := startServer(t, "/health/liveliness", offline, *liteLLM, "--config", file, "--telemetry", "False")

	for _, tt := range []struct{ wire, lead, worker string }{
		{"anthropic", "claude-fable-5", "claude-haiku-5-5"},
		{"responses", "gpt-5.6-sol", "gpt-5.6-luna"},
		{"chat", "deepseek-v4-pro", "deepseek-v4-pro"},
		{"chat", "claude-fable-5", "deepseek-v4-pro"},
	} {
		t.Run(tt.wire+"/"+tt.lead, func(t *testing.T) {
			w := newWorld(t, greeter(), fakellm.Cast{})
			w.configureProviders("[providers.proxy]\nbase_url = '%s/v1'\nwire = %q\nkey = %q\n", url, tt.wire, key)
			o := w.run("--orchestrator", "proxy/"+tt.lead, "--implementer", "proxy/"+tt.worker)
			t.Logf("notices: %v; known cost $%.4f; cache hits %.0f%%", all[event.Notice](o), o.KnownUSD, 100*o.CacheHitRate)
			o.exits(0)
			w.holds("greeting.txt", "hello\n")
			if o.CacheHitRate == 0 {
				t.Error("no cache read was reported")
			}
			if tt.lead == "claude-fable-5" {
				wantCachedReview(t, o, upstream.requests(orchestrator))
			}
		})
	}
}

func TestLlamaServerHandshake(t *testing.T) {
	if *llamaServer == "" || *ggufModel == "" {
		t.Skip("give -llama-server and -gguf")
	}
	url := startServer(t, "/health", nil, *llamaServer, "--model", *ggufModel, "--jinja", "-c", "2048", "-np", "1", "-t", "1")
	client := provider.New(llm.Endpoint{Name: "llamacpp", Wire: llm.Chat, BaseURL: url + "/v1"})
	if err := client.CheckAccess(t.Context(), "any"); err != nil {
		t.Errorf("CheckAccess: %v", err)
	}
	client.Describe(t.Context(), "any")
	if window := client.Traits("any").Window; window != 2048 {
		t.Errorf("the window is %d, want the server's 2048", window)
	}
	req := llm.Request{
		Model:     "any",
		Effort:    "medium",
		MaxOutput: 16,
		System:    "Be brief.",
		Tools: []llm.Tool{
			{Name: "read", Description: "Reads a file.", Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`)},
		},
		Messages: []event.Message{
			{From: event.User, Text: "What is in a.txt?"},
			{From: event.Assistant, Calls: []event.Call{{ID: "call_1", Name: "read", Input: `{"path":"a.txt"}`}}},
			{From: event.Tool, CallID: "call_1", Text: "hello"},
		},
	}
	reply, err := client.Send(t.Context(), req)
	t.Logf("%s: %q, %+v", reply.Stop, reply.Message.Text, reply.Usage)
	if err != nil || len(reply.Usage) != 1 || reply.Usage[0].Estimated {
		t.Errorf("Send = %+v, %v; want a reply with reported usage", reply, err)
	}
	req.Messages[0].Text = strings.Repeat("Tell me more. ", 2000)
	if _, err := client.Send(t.Context(), req); !strings.Contains(fmt.Sprint(err), "larger context") {
		t.Errorf("a prompt beyond the window gave %v, want an error with the remedy", err)
	}
}
