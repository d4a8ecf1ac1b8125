//go:build unix

package ui

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"pooldeck/backend"
)

func TestKeysWorkByTheirPlaceOnATerminal(t *testing.T) {
	const cyrillicU, cyrillicR = "\x1b[1075::117;5u", "\x1b[1082::114;5u"
	for name, keys := range map[string]struct{ filter, wipe, refresh, quit string }{
		"kitty":                     {".", cyrillicU, cyrillicR, "\x1b[1089::99;5u"},
		"kitty, with caps lock":     {"/", "\x1b[1075::117;69u", "\x1b[1082::114;69u", "\x1b[1089::99;69u"},
		"kitty, without base keys":  {".", "\x1b[1075;5u", "\x1b[1082;5u", "\x1b[1089;5u"},
		"kitty, on a Greek layout":  {"/", "\x1b[952::117;5u", "\x1b[961::114;5u", "\x1b[968::99;5u"},
		"kitty, on a Dvorak layout": {"/", "\x1b[117::102;5u", "\x1b[114::111;5u", "\x1b[99::105;5u"},
		"modifyOtherKeys":           {".", "\x1b[27;5;1075~", "\x1b[27;5;1082~", "\x1b[27;5;1089~"},
		"no protocol":               {".", "\x15", "к", "й"},
	} {
		t.Run(name, func(t *testing.T) {
			var listings atomic.Int32
			s := onTerminal(t, false, func(provider backend.Provider) backend.Provider {
				return gated{provider, func() error {
					listings.Add(1)
					return nil
				}}
			})
			s.await("\x1b[>5u") // asks for base keys
			s.see("ledger")
			s.press(keys.filter + "сыр")
			s.see("сыр")
			s.press("\x1b[1103:1071:122;2u")
			s.see("сырЯ")
			before := listings.Load()
			s.press(keys.wipe + "name:ledger\r" + keys.refresh + "Я")
			s.see("remember")
			s.eventually(20*time.Second, func() error {
				if listings.Load() == before {
					return errors.New("nothing was read again")
				}
				return nil
			})
			s.press("\x1b[27u" + keys.quit)
			if err := s.end(); err != nil {
				t.Error(err)
			}
		})
	}
}
