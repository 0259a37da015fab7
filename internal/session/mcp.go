package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/access"
	"bungyo/internal/agent"
	"bungyo/internal/agent/mcpclient"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/secret"
)

// newMCPServers returns the front end's servers and those of the settings, none of them running. An evaluation has none.
func (s *Session) newMCPServers() []*mcpclient.Server {
	options := mcpOptions(s.config, s.Root(), s.options.Env, s.gate, &s.secrets)
	options.LearnTokens()
	if s.options.Isolation != nil {
		return nil
	}
	configured, _ := s.config.AllMCP()
	options.Warn = s.stream.warn
	var servers []*mcpclient.Server
	for _, entry := range slices.Concat(s.options.MCPServers, configured) {
		entry.Name = config.MCPName(entry.Name)
		if !slices.ContainsFunc(servers, func(other *mcpclient.Server) bool { return other.Entry.Name == entry.Name }) {
			servers = append(servers, mcpclient.New(entry, options))
		}
	}
	return servers
}

func mcpOptions(cfg *config.Config, root string, env []string, gate *access.Gate, secrets *secret.Set) mcpclient.Options {
	return mcpclient.Options{
		Dir:        root,
		Env:        withoutKeys(cfg, env),
		CacheDir:   filepath.Join(cfg.CacheDir, "mcp"),
		TokenDir:   filepath.Join(cfg.StateDir, "mcp"),
		Timeout:    cfg.CommandTimeout,
		Gate:       gate,
		Redact:     secrets.Redact,
		AddSecrets: secrets.Add,
		Warn:       func(string) {},
	}
}

// FindMCPServer returns the server with a name or an address, so that the user can sign in or out. root may be "".
func FindMCPServer(cfg *config.Config, root string, env []string, name string) (*mcpclient.Server, error) {
	entries, _ := cfg.AllMCP()
	entry := config.MCPServer{Name: config.MCPName(name), URL: name}
	if !strings.Contains(name, "://") {
		i := slices.IndexFunc(entries, func(other config.MCPServer) bool { return other.Name == entry.Name })
		if i < 0 {
			return nil, fmt.Errorf("there is no MCP server %s here; `bungyo config` lists them", entry.Name)
		}
		entry = entries[i]
	}
	gate := access.New(access.Options{Settings: cfg.Allow, Answers: access.AnswersAbout(root, cfg.StateDir)})
	server := mcpclient.New(entry, mcpOptions(cfg, root, env, gate, &secret.Set{}))
	if entry.ProjectFile != "" && !server.MayStart() {
		const format = "%s asks for the server %s, which you have not approved; if you trust it, add --allow-tools %s"
		return nil, fmt.Errorf(format, entry.ProjectFile, text.Printable(entry.String()), entry.Grant().Entry)
	}
	return server, nil
}

// approvedMCPServers returns the servers that may start, and those of other agents' about which the user can be asked.
func (s *Session) approvedMCPServers() []*mcpclient.Server {
	return slices.DeleteFunc(slices.Clone(s.mcpServers), func(server *mcpclient.Server) bool {
		askedOnUse := server.Entry.PersonalFile != "" && s.gate.CanAsk()
		return !askedOnUse && !server.MayStart()
	})
}

// mcpTools is the session's [agent.ExtraTools]. Only an implementer waits for servers whose tools are not yet
// known: the scout makes a run's first request.
func (s *Session) mcpTools(ctx context.Context, origin event.Origin, model agent.Model) []agent.Tool {
	servers := s.approvedMCPServers()
	for _, server := range servers {
		s.secrets.AddEnv(server.Settings())
	}
	if origin.Role == event.Implementer {
		inParallel(servers, func(server *mcpclient.Server) { server.Learn(ctx) })
	}
	return mcpclient.Tools(servers, origin, model.Traits.Window)
}

func inParallel(servers []*mcpclient.Server, do func(*mcpclient.Server)) {
	var group sync.WaitGroup
	for _, server := range servers {
		group.Go(func() { do(server) })
	}
	group.Wait()
}

// mcpNote gives the orchestrator a line for each server, or is "". Codex gets no tools from bungyo.
func (s *Session) mcpNote() string {
	var roles []string
	if s.Config().Scout.Provider != config.Codex {
		roles = append(roles, "scout")
	}
	if s.Config().Implementer.Provider != config.Codex {
		roles = append(roles, "implementer")
	}
	servers := s.approvedMCPServers()
	if len(servers) == 0 || len(roles) == 0 {
		return ""
	}
	var note strings.Builder
	fmt.Fprintf(&note, "\nMCP servers for the %s:", strings.Join(roles, " and "))
	for _, server := range servers {
		note.WriteString("\n" + server.Entry.Name)
		if slices.Contains(s.gate.Allowed(event.AccessTool), server.Entry.Name) {
			note.WriteString(" (allowed)")
		}
	}
	return note.String()
}
