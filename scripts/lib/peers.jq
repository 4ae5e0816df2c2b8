# A Markdown table of the fastest passing variant beside each peer, on the same model of GPU. The
# inputs are results files, and $peers the text of results/peers.tsv.

def words: [.case, (.params | to_entries[] | "\(.key)=\(.value)"), (.inputs // {})[].name];
def rounded($parts): . * $parts | round / $parts;
def fastest($gpu; $op; $case):
  [.[$gpu][]? | select(.op == $op and (($case | split(" ")) - words) == [])]
  | (map(words) | unique | length) as $count
  | if $count != 1 then error("\"\($op) \($case)\" matches \($count) cases, not one, in \($gpu).json") else . end
  | map(.time.median_us) | min;

reduce inputs as $file ({};
  .[input_filename | sub(".*/"; "") | rtrimstr(".json")] = [$file.results[] | select(.verdict == "pass" and .time)])
| "| Operation | Case | GPU | Peer | Its µs | Our µs | Ratio |", "|---|---|---|---|--:|--:|--:|",
  (($peers | split("\n")[] | select(test("^[^#]")) | split("\t")) as [$gpu, $op, $cases, $peer, $us]
   | ([fastest($gpu; $op; $cases | split(" + ")[])] | add) as $ours
   | "| \($op) | `\($cases)` | \($gpu | ascii_upcase) | \($peer) | \($us) | \($ours | rounded(if . < 1000 then 10 else 1 end)) | \($us | tonumber / $ours | rounded(100))× |")
