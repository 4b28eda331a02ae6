import static java.nio.charset.StandardCharsets.UTF_8;

import com.linkedin.common.urn.Urn;
import com.linkedin.data.DataList;
import com.linkedin.data.DataMap;
import com.linkedin.data.codec.JacksonDataCodec;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * {@code Main MODE IN OUT} reads a JSON array of questions, and writes an array of answers. {@code
 * Main apply} answers each line of standard input with a line, until it ends.
 */
final class Main {
  static final JacksonDataCodec JSON = new JacksonDataCodec();

  public static void main(String[] arguments) throws IOException {
    if (arguments[0].equals("apply")) {
      applyEachLine();
      return;
    }
    DataList answers = new DataList();
    for (Object question : read(arguments[1])) {
      answers.add(
          switch (arguments[0]) {
            case "urns" -> parse((String) question);
            case "ingest" -> ingest((DataList) question, new Catalog(false));
            case "ingest-modelled" -> ingest((DataList) question, new Catalog(true));
            default -> throw new IllegalArgumentException("unknown mode " + arguments[0]);
          });
    }
    Files.write(Path.of(arguments[2]), JSON.listToBytes(answers));
  }

  private static void applyEachLine() throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      System.out.write(JSON.mapToBytes(apply(JSON.stringToMap(line))));
      System.out.println();
    }
  }

  private static DataMap apply(DataMap question) {
    Catalog catalog = new Catalog(question.getBoolean("modelled"));
    try {
      DataMap proposal = question.getDataMap("proposal");
      return new DataMap(Map.of("value", catalog.nextValue(proposal, question.getDataMap("stored"))));
    } catch (Refusal why) {
      return new DataMap(Map.of("check", why.check, "message", why.getMessage()));
    }
  }

  private static DataList read(String path) throws IOException {
    return JSON.bytesToList(Files.readAllBytes(Path.of(path)));
  }

  private static DataMap parse(String text) {
    try {
      Urn urn = Validation.urn(text);
      return new DataMap(
          Map.of(
              "printed", urn.toString(),
              "parts", new DataList(urn.getEntityKey().getParts()),
              "encodedLength", Modelled.encodedLength(text)));
    } catch (Refusal refusal) {
      return new DataMap(Map.of("refused", refusal.getMessage()));
    }
  }

  private static DataMap ingest(DataList paths, Catalog catalog) throws IOException {
    for (Object path : paths) {
      for (Object proposal : read((String) path)) {
        catalog.ingest((DataMap) proposal);
      }
    }
    return catalog.report();
  }
}
