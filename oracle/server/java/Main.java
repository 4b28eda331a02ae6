import com.linkedin.common.urn.Urn;
import com.linkedin.data.DataList;
import com.linkedin.data.DataMap;
import com.linkedin.data.codec.JacksonDataCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** {@code Main MODE IN OUT}: reads a JSON array of questions, and writes an array of answers. */
final class Main {
  static final JacksonDataCodec JSON = new JacksonDataCodec();

  public static void main(String[] arguments) throws IOException {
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
