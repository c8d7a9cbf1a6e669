package random

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/sha3"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"math/big"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/google/uuid"

	"github.com/templet-io/templet/internal/object"
)

// A seeded render gives the same bytes on every machine. Its values have the form of real ones, and are good for nothing else:
// a hash matches no password, every key is an Ed25519 one that anybody can work out, and no CA has signed a certificate.

// seededTime is the time of every seeded render. No two of its parts are equal, so a wrong layout shows.
var seededTime = time.Date(2030, time.January, 2, 15, 4, 5, 0, time.UTC)

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

// dice give endless bytes for a seed. SHAKE is fixed by a standard, while Go may change how it draws numbers and keys.
type dice struct{ *sha3.SHAKE }

func newDice(seed ...any) dice {
	d := dice{sha3.NewSHAKE128()}
	_, _ = fmt.Fprintf(d, "%q", fmt.Sprintln(seed...))
	return d
}

func (d dice) bytes(count int) []byte {
	drawn := make([]byte, count)
	_, _ = d.Read(drawn)
	return drawn
}

func (d dice) below(limit int) int { return int(binary.BigEndian.Uint64(d.bytes(8)) % uint64(limit)) }

// text takes its characters from each alphabet in turn.
func (d dice) text(length int, alphabets ...string) string {
	text := d.bytes(length)
	for i, drawn := range text {
		alphabet := alphabets[i%len(alphabets)]
		text[i] = alphabet[int(drawn)%len(alphabet)]
	}
	return string(text)
}

// SeededText returns letters and digits that depend only on the seed. From a length of 3 it has each class of character.
func SeededText(length int, seed ...any) string {
	return newDice(seed...).text(length, lowerCase, upperCase, digits)
}

// seeded returns a value that depends only on the seed and the call.
func (c call) seeded(seed ...any) (Value, error) {
	// This refuses what Sprig refuses, and shows the form of the result.
	model, err := c.drawStandIn()
	if err != nil {
		return Value{}, err
	}
	d := newDice(seed, c.name, c.args)
	switch c.function().family {
	case familyCertificate, familyAuthority:
		return d.certificate(requestOf(c), model)
	case familyKey:
		if _, known := keyTypes[c.args[0].(string)]; !known {
			return c.draw()
		}
		_, key, err := d.key()
		return Value{Text: key}, err
	}
	text, err := d.textFor(c, model.Text)
	return Value{Text: text}, err
}

func (d dice) textFor(c call, model string) (string, error) {
	switch c.name {
	case "randAlpha":
		return d.text(len(model), lowerCase, upperCase), nil
	case "randAlphaNum", "randAscii":
		return d.text(len(model), lowerCase, upperCase, digits), nil
	case "randNumeric":
		return d.text(len(model), digits[1:], digits), nil
	case "uuidv4":
		id, err := uuid.NewRandomFromReader(d)
		return id.String(), err
	case "randBytes":
		return base64.StdEncoding.EncodeToString(d.bytes(c.args[0].(int))), nil
	case "randInt":
		return strconv.Itoa(c.args[0].(int) + d.below(c.args[1].(int)-c.args[0].(int))), nil
	case "shuffle":
		return d.shuffled(c.args[0].(string)), nil
	case "bcrypt", "htpasswd":
		return d.passwordHash(c)
	case "encryptAES":
		return d.encrypted(c.args[0].(string), c.args[1].(string))
	}
	return "", fmt.Errorf("%s has no seeded form", c.name)
}

func (d dice) shuffled(text string) string {
	characters := []rune(text)
	for i := range characters {
		j := d.below(i + 1)
		characters[i], characters[j] = characters[j], characters[i]
	}
	return string(characters)
}

func (d dice) passwordHash(c call) (string, error) {
	const longestPassword = 72
	if len(c.args[len(c.args)-1].(string)) > longestPassword || strings.Count(c.userPrefix(), ":") > 1 {
		// Sprig gives its complaint in place of a hash.
		complaint, err := c.draw()
		return complaint.Text, err
	}
	return c.userPrefix() + hashPrefix + d.text(hashLength, lowerCase, upperCase, digits), nil
}

// encrypted gives what decryptAES can open.
func (d dice) encrypted(password, plain string) (string, error) {
	key := make([]byte, 32)
	copy(key, password)
	block, err := aes.NewCipher(key)
	if err != nil || plain == "" {
		return "", err
	}
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	start, text := d.bytes(aes.BlockSize), append([]byte(plain), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, start).CryptBlocks(text, text)
	return base64.StdEncoding.EncodeToString(slices.Concat(start, text)), nil
}

func (d dice) key() (key ed25519.PrivateKey, text string, err error) {
	key = ed25519.NewKeyFromSeed(d.bytes(ed25519.SeedSize))
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	return key, string(pem.EncodeToMemory(&pem.Block{Type: keyTypes["ed25519"], Bytes: encoded})), err
}

// certificate issues the model again, without what was random in it. Only an Ed25519 signature is the same each time.
func (d dice) certificate(r request, model Value) (Value, error) {
	key, keyText, err := d.key()
	if err != nil {
		return Value{}, err
	}
	like, err := x509.ParseCertificate(onlyBlock(model.Text).Bytes)
	if err != nil {
		return Value{}, err
	}
	public := any(key.Public())
	if r.key != "" {
		public, keyText = like.PublicKey, model.Key
	}
	encoded, err := x509.CreateCertificate(d, &x509.Certificate{
		SerialNumber: big.NewInt(1), SubjectKeyId: d.bytes(20), NotBefore: seededTime, NotAfter: seededTime.AddDate(0, 0, r.days),
		RawSubject: like.RawSubject, DNSNames: like.DNSNames, IPAddresses: like.IPAddresses,
		KeyUsage: like.KeyUsage, ExtKeyUsage: like.ExtKeyUsage, IsCA: like.IsCA, BasicConstraintsValid: true,
	}, &x509.Certificate{RawSubject: like.RawIssuer}, public, key)
	return Value{Text: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: encoded})), Key: keyText}, err
}

// standIns returns what answers a call in the renders of a survey.
func (in Input) standIns() func(call) (Value, error) {
	if in.Seed == "" {
		return call.drawStandIn
	}
	drawn := 0
	return func(c call) (Value, error) {
		drawn++
		return c.seeded(in.Seed, drawn)
	}
}

// seeds names each call by the field where its value lands, a Secret's if there is one. So a new call changes the value of no other.
func (r *replay) seeds() map[callID]string {
	seeds, taken := map[callID]string{}, map[string]int{}
	for _, id := range r.order {
		var inSecrets, elsewhere []string
		for _, l := range r.byCall[id] {
			a := r.address(l.field)
			if field := fieldHash(a.ref, a.path, r.Namespace); a.ref.ID().Is("", "Secret") {
				inSecrets = append(inSecrets, field)
			} else {
				elsewhere = append(elsewhere, field)
			}
		}
		place := id.name
		if len(inSecrets) > 0 {
			place += slices.Min(inSecrets)
		} else if len(elsewhere) > 0 {
			place += slices.Min(elsewhere)
		}
		seeds[id] = fmt.Sprintln(r.Seed, place, taken[place])
		taken[place]++
	}
	return seeds
}

// seededValueFor keeps what the log has, where a real value would be kept. What no longer fits gets another value, as a real one would.
func (r *replay) seededValueFor(d *draw, c call, seed string) (Value, error) {
	value, err := c.seeded(seed)
	switch {
	case err != nil:
		return Value{}, err
	case d.source == nowhere:
		d.settle(value, drawnAnew)
	case value != d.entry.Value && (!c.function().isPlain() || !c.fits(d.entry.Value, seededTime)):
		if value, err = c.seeded(seed, d.entry.Text); err != nil {
			return Value{}, err
		}
		d.settle(value, madeAgain)
	}
	return d.entry.Value, nil
}

// onAnyMachine replaces the functions that go by the machine's time zone or its kind of paths.
func onAnyMachine(render Render) Render {
	parse := func(layout, text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) }
	return func(replaced template.FuncMap) ([]object.Rendered, error) {
		inGivenZone := replaced["dateInZone"].(func(string, any, string) string)
		inZone := func(layout string, date any, zone string) string {
			if zone == "Local" {
				zone = "UTC"
			}
			return inGivenZone(layout, date, zone)
		}
		replaced["dateInZone"], replaced["date_in_zone"] = inZone, inZone
		replaced["date"] = func(layout string, date any) string { return inZone(layout, date, "UTC") }
		replaced["htmlDate"] = func(date any) string { return inZone(time.DateOnly, date, "UTC") }
		replaced["htmlDateInZone"] = func(date any, zone string) string { return inZone(time.DateOnly, date, zone) }
		replaced["mustToDate"] = parse
		replaced["toDate"] = func(layout, text string) time.Time {
			parsed, _ := parse(layout, text)
			return parsed
		}
		replaced["osBase"], replaced["osClean"], replaced["osDir"], replaced["osExt"], replaced["osIsAbs"] = path.Base, path.Clean, path.Dir, path.Ext, path.IsAbs
		return render(replaced)
	}
}
