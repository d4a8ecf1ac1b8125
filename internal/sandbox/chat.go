package sandbox

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"
)

// WebhookVariable is what the config of a sandbox with [Options.Notify] names for the URL of its chat.
const WebhookVariable = "POOLDECK_SANDBOX_WEBHOOK"

const (
	chatServer  = "chat"
	webhookPath = "/hooks/made-up-key"
)

// Chat is an incoming webhook that keeps what it is sent.
type Chat struct {
	// URL is the webhook's.
	URL string

	heard func(Post)
	mu    sync.Mutex
	posts []Post
}

// Post is a message that the chat took.
type Post struct {
	Text       string            `json:"text"`
	Operations []json.RawMessage `json:"operations"`
}

// Posts lists them, oldest first.
func (c *Chat) Posts() []Post {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.posts)
}

func (c *Chat) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var post Post
	switch {
	case request.Method != http.MethodPost || request.URL.Path != webhookPath:
		http.Error(w, "no_service", http.StatusNotFound)
	case request.Header.Get("Content-Type") != "application/json" || json.NewDecoder(request.Body).Decode(&post) != nil || post.Text == "":
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	default:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.posts = append(c.posts, post)
		if c.heard != nil {
			c.heard(post)
		}
		_, _ = w.Write([]byte("ok"))
	}
}
