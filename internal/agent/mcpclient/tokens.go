package mcpclient

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
)

var errSignIn = errors.New("it needs sign-in")

// A signIn is what is stored for one server: its tokens, and all that renewing them takes.
type signIn struct {
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	TokenURL     string           `json:"token_url"`
	Resource     string           `json:"resource"`
	Token        *oauth2.Token    `json:"token"`
}

// A tokenFile holds the sign-in to one address, and is the SDK's OAuthHandler for it. It is read for each request, so
// a running session sees a sign-in or a renewal by another process. It never opens a browser.
type tokenFile struct {
	path       string
	addSecrets func(...string)
}

// tokens returns the file for the server's address. Its name plays no part, because a repository could reuse that.
func (s *Server) tokens() tokenFile {
	name := fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(s.expanded.URL)))
	return tokenFile{filepath.Join(s.options.TokenDir, name), s.options.AddSecrets}
}

// LearnTokens makes all stored tokens known as secrets, also those of servers that the session does not have.
func (o Options) LearnTokens() {
	for _, path := range disk.Children(o.TokenDir) {
		tokenFile{path, o.AddSecrets}.load()
	}
}

// load has no Token if the user has not signed in. A damaged file counts as none, because signing in replaces it.
func (f tokenFile) load() (saved signIn) {
	data, err := os.ReadFile(f.path)
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Token == nil {
		return signIn{}
	}
	f.addSecrets(saved.ClientSecret, saved.Token.AccessToken, saved.Token.RefreshToken)
	return saved
}

func (f tokenFile) save(saved signIn) error {
	data, _ := json.Marshal(saved) // it came from JSON
	return disk.ReplaceSynced(f.path, data)
}

func (f tokenFile) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	token := f.load().Token
	if token != nil && !token.Valid() {
		if err := f.renew(ctx, token.AccessToken); err != nil {
			return nil, err
		}
		token = f.load().Token
	}
	if token == nil {
		return nil, nil
	}
	return oauth2.StaticTokenSource(token), nil
}

// Authorize is called when the server has refused a request. If it succeeds, the request is sent once more.
func (f tokenFile) Authorize(ctx context.Context, refused *http.Request, response *http.Response) error {
	response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		return errors.New(response.Status)
	}
	return f.renew(ctx, strings.TrimPrefix(refused.Header.Get("Authorization"), "Bearer "))
}

// renew replaces a stale access token. It holds a lock, because a refresh token may be good for only one use.
func (f tokenFile) renew(ctx context.Context, stale string) error {
	lock, err := flock.Wait(ctx, f.path+".lock", flock.Exclusive)
	if err != nil {
		return err
	}
	defer lock.Release()
	saved := f.load()
	switch {
	case saved.Token != nil && saved.Token.AccessToken != stale:
		return nil
	case saved.Token == nil || saved.Token.RefreshToken == "":
		return errSignIn
	}
	// MCP wants the resource named, and oauth2.Config cannot add that to a refresh.
	request := clientcredentials.Config{
		ClientID: saved.ClientID, ClientSecret: saved.ClientSecret, TokenURL: saved.TokenURL, AuthStyle: saved.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {saved.Token.RefreshToken}, "resource": {saved.Resource}},
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout) // to stop halfway would lose the new token
	defer cancel()
	saved.Token, err = request.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{CheckRedirect: stayAtOrigin}))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && !isBusy(refusal.Response.StatusCode) {
		return errSignIn
	}
	if err != nil {
		return err
	}
	return f.save(saved)
}

func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}
