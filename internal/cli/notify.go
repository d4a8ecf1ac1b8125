package cli

import (
	"os"
	"sync"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/notify"
	"pooldeck/internal/sandbox"
)

type webhook = notify.Webhook[resultRow]

// chooseWebhook never gives the demo the one in a config that was named for its look.
func (s *session) chooseWebhook() *webhook {
	switch variable := s.config.Notify.URLEnv; {
	case s.demoChat != nil:
		return &webhook{Variable: sandbox.WebhookVariable, URL: s.demoChat.URL, RowOf: rowOfOperation}
	case variable != "":
		return &webhook{Variable: variable, URL: os.Getenv(variable), RowOf: rowOfOperation}
	}
	return nil
}

// reportPostings warns of failed posts as they come, unless the console does. Its end
// gives those that are left and, in the demo, the posts themselves.
func (p *program) reportPostings(s *session) (end func()) {
	warn := func() {
		for _, posting := range s.ops.TakePostings() {
			if posting.Err != nil {
				p.say("Warning: %s", posting)
			}
		}
	}
	ended := make(chan struct{})
	var warning sync.WaitGroup
	warning.Go(func() {
		for !p.inConsole {
			select {
			case <-ended:
				return
			case <-s.ops.Posted():
				warn()
			}
		}
	})
	return sync.OnceFunc(func() {
		close(ended)
		warning.Wait()
		warn()
		if s.demoChat != nil {
			for _, post := range s.demoChat.Posts() {
				p.showPost(post)
			}
		}
	})
}

// checkWebhook posts nothing, since every post is seen by a whole channel.
func (s *session) checkWebhook() fleet.Check {
	hook := s.webhook
	check := fleet.Check{What: "notify", Health: backend.HealthOK, Detail: hook.Origin() + " holds a URL; nothing was posted to try it"}
	switch err := hook.Check(); {
	case err != nil:
		check.Health, check.Detail = backend.HealthWarning, "nothing can be posted to chat: "+err.Error()
	case s.demoChat != nil:
		check.Detail = "posts go to the sandbox's chat, and are shown at the end"
	case !hook.Encrypted():
		check.Health, check.Detail = backend.HealthWarning, "the URL in "+hook.Origin()+" is plain http, which sends its key unencrypted; use https"
	}
	return check
}
