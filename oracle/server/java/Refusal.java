import java.util.concurrent.Callable;

/** A check's refusal of a proposal or URN. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1L;

  final String check;

  Refusal(String check, String message) {
    super(message);
    this.check = check;
  }

  /** DataHub's classes refuse by throwing, and not always on purpose. */
  static <T> T onException(String check, Callable<T> step) throws Refusal {
    try {
      return step.call();
    } catch (Refusal refusal) {
      throw refusal;
    } catch (Exception exception) {
      throw new Refusal(check, exception.toString());
    }
  }
}
