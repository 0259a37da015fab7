package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"bungyo/internal/base/disk"
)

// Login signs the user in to the server, and returns how many tools it then lists. browse sends the user to a page.
func (s *Server) Login(ctx context.Context, browse func(address string)) (tools int, err error) {
	probe, response, err := s.challenge(ctx)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	var resource string
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "bungyo",
			RedirectURIs:            []string{"http://" + listener.Addr().String() + "/callback"},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			TokenEndpointAuthMethod: "none",
		}},
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err != nil || !isSecure(page) {
				return nil, errors.New("its sign-in page has no https address")
			}
			resource = page.Query().Get("resource")
			browse(page.String())
			return awaitCode(ctx, listener, page.Query().Get("state"))
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), s.tokens().save(signIn{
				ClientID: client.ClientID, ClientSecret: client.ClientSecret, AuthStyle: client.Endpoint.AuthStyle,
				TokenURL: client.Endpoint.TokenURL, Resource: resource, Token: token,
			})
		},
	})
	if err != nil {
		return 0, err
	}
	response.StatusCode = http.StatusUnauthorized // some servers ask for a sign-in only when a tool is called
	if err := handler.Authorize(ctx, probe, response); err != nil {
		return 0, fmt.Errorf("%w (the server answered %s); if it takes a personal token, put that in its entry's headers", err, response.Status)
	}
	defer s.Close()
	_, list, err := s.connect(ctx)
	return len(list), err
}

// Logout forgets the sign-in to the server, if there is one.
func (s *Server) Logout() error { return disk.UnlessMissing(os.Remove(s.tokens().path)) }

// challenge sends a request with no token. The server's refusal says where to sign in.
func (s *Server) challenge(ctx context.Context) (*http.Request, *http.Response, error) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	probe, err := http.NewRequestWithContext(ctx, http.MethodPost, s.expanded.URL, strings.NewReader(ping))
	switch {
	case s.Entry.URL == "":
		err = errors.New("it is a command, and only a server with a url has a sign-in")
	case s.hasOwnToken():
		err = errors.New("its entry has an Authorization header; remove that first")
	case s.unsetVariable != nil:
		err = s.unsetVariable
	case err == nil && !isSecure(probe.URL):
		err = errors.New("its token would travel unencrypted; give its https address")
	}
	if err != nil {
		return nil, nil, err
	}
	probe.Header.Set("Content-Type", "application/json")
	probe.Header.Set("Accept", "application/json, text/event-stream")
	client := s.httpClient(&tap{})
	client.Timeout = startTimeout
	response, err := client.Do(probe)
	return probe, response, err
}

func isSecure(address *url.URL) bool {
	isLoopback := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	staysHere := address.Scheme == "http" && isLoopback
	return address.Scheme == "https" || staysHere
}

// awaitCode waits for the browser to come back from the sign-in that has this state.
func awaitCode(ctx context.Context, listener net.Listener, state string) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: startTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "You can close this page, and go back to bungyo.")
		select {
		case answers <- r.URL.Query():
		default: // the page was loaded twice
		}
	})}
	go func() { _ = callback.Serve(listener) }() // it ends with the listener
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the sign-in was refused: %s %s", answer.Get("error"), answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	}
}
