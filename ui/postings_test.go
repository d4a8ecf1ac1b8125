package ui

import (
	"testing"

	"pooldeck/backend/notify"
	"pooldeck/backend/store"
)

func TestAFailedPostIsSaidBesideTheOutcome(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.options.Ops.Notifier = notify.Webhook[int64]{
			Variable: "HOOK", URL: c.cloud.Chat.URL + "-revoked", Transport: c.cloud.Transport(), RowOf: func(o store.Operation) int64 { return o.ID },
		}
		c.find("name:apps")
		c.keys("s 5 enter")
		c.confirm()
		c.see("Batch b1 was not posted to chat: the webhook answered 404", "succeeded")
	})
}
