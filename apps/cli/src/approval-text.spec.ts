import { Approval } from '@turnyard/proto/ledger/v1/approvals';
import { approvalText } from './approval-text';

it('shows the line end that an edit removes, and a bar only where a line starts', () => {
  const argumentsJson = JSON.stringify({ target_content: 'a\r\n', replacement_content: 'a' });
  expect(approvalText(Approval.fromPartial({ argumentsJson }))).toMatch(
    /\ntarget_content:\n\| a\r\n\| \nreplacement_content:\n\| a$/,
  );
});
